import { defineConfig } from "@playwright/test";
import { chromiumOnPath } from "./scripts/on-path.js";

export default defineConfig({
  testDir: "playwright",
  // Much of a test's time goes in waiting for real servers. Each worker has its own.
  workers: 2,
  // The lab's scenarios take longest, so they start first.
  projects: [
    { name: "lab", testMatch: "lab.spec.ts" },
    { name: "views", testIgnore: "lab.spec.ts" },
  ],
  forbidOnly: true,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-GB",
    // Far from UTC and with no summer time, so that a mixed-up zone shows.
    timezoneId: "Asia/Kolkata",
    screenshot: "only-on-failure",
    // Without one on PATH, Playwright uses the Chromium that it has downloaded.
    launchOptions: { executablePath: chromiumOnPath() },
  },
});
