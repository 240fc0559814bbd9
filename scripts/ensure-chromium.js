import { existsSync, readFileSync } from "node:fs";
import { chromiumOnPath, onPath } from "./on-path.js";
import { step } from "./run.js";
import { announce } from "./script.js";

const failure =
  "Chromium could not be installed. Put `chromium` on PATH, " +
  "or run `npx playwright install --with-deps chromium`.";

/** Chromium comes from PATH, else from apt when root, else from Playwright's download. */
export async function ensureChromium() {
  if (chromiumOnPath()) return;
  const { chromium } = await import("@playwright/test");
  if (existsSync(chromium.executablePath())) return;

  if (process.getuid?.() === 0 && aptHasChromium()) {
    announce("Installing Chromium with apt");
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await step(failure, ["apt-get", "update", "-q"], { env });
    const install = ["apt-get", "install", "-qy", "--no-install-recommends"];
    await step(failure, [...install, "chromium-headless-shell"], { env });
  } else {
    announce("Downloading Playwright's Chromium");
    await step(failure, ["node_modules/.bin/playwright", "install", "chromium"]);
  }
}

/** Ubuntu's package only points to a snap, which does not run in a container. */
function aptHasChromium() {
  const release = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  return onPath("apt-get") !== undefined && !/^ID(_LIKE)?=.*ubuntu/m.test(release);
}
