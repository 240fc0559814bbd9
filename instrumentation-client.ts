import { obeyCsp } from "./components/views/access/obey-csp";

// Next runs this file before any page's code, and so before the first zod schema is made.
obeyCsp();
