"use client";

import ErrorPage from "./error";
import "./globals.css";

/** Next's own page for a failed layout has inline styles, which the CSP forbids. */
export default function GlobalError({ error }: { error: Error }) {
  return (
    <html lang="en">
      <body>
        <ErrorPage error={error} />
      </body>
    </html>
  );
}
