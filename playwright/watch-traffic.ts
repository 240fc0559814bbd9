import type { Page } from "@playwright/test";

/** What a page fetches from now on, and all that goes wrong: requests, scripts and the CSP. */
export function watchTraffic(page: Page) {
  const seen = { fetched: [] as string[], failures: [] as string[], frames: 0 };
  page.on("response", (response) => {
    seen.fetched.push(response.url());
    if (response.status() >= 400) seen.failures.push(`${response.status()} ${response.url()}`);
  });
  page.on("requestfailed", (request) => {
    // Leaving a page abandons what it was asking for.
    const error = request.failure()?.errorText;
    if (error !== "net::ERR_ABORTED") seen.failures.push(`${error} ${request.url()}`);
  });
  page.on("pageerror", (error) => seen.failures.push(error.message));
  page.on("console", (message) => {
    const text = message.text();
    // A refused upgrade is no failure: the socket falls back to polling.
    if (text.startsWith("WebSocket connection to")) return;
    if (message.type() === "error") seen.failures.push(text);
  });
  page.on("websocket", (socket) => socket.on("framereceived", () => seen.frames++));
  return seen;
}
