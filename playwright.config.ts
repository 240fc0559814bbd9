import { defineConfig } from "@playwright/test";
import { chromiumOnPath } from "./scripts/on-path.js";

// For etcd and kube-apiserver, which otherwise spend much of their start on collecting garbage.
process.env.GOGC ??= "400";

const disabledFeatures = [
  // The full browser would load two pages for the address bar of every test's window.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  // Chromium heeds one such list, so these repeat Playwright's own.
  "AimEnabled",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "PreconnectToSearch",
  "SkipListAccountsWithoutGaiaCookies",
  "ThirdPartyStoragePartitioning",
];

export default defineConfig({
  testDir: "playwright",
  // Much of a test's time goes in waiting for real servers. Each worker has its own.
  workers: 3,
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
    launchOptions: {
      executablePath: chromiumOnPath(),
      args: ["--disable-gpu", `--disable-features=${disabledFeatures.join()}`],
    },
  },
});
