import { buildThreads } from "@/scripts/build-threads.js";

let built;

/** Threads run as built, so they are built from today's source first. Every project calls this. */
export const setup = () => (built ??= buildThreads());
