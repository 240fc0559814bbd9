import { spawn } from "node:child_process";
import { announce } from "./script.js";

/**
 * Whether a person is at this terminal, on a screen of this machine.
 * @param {{ interactive: boolean, platform: string, env: Record<string, string | undefined> }} place
 */
export function isDesktopTerminal({ interactive, platform, env }) {
  if (!interactive || env.CI || env.SSH_CONNECTION || env.BROWSER === "none") return false;
  return platform === "darwin" || Boolean(env.DISPLAY) || Boolean(env.WAYLAND_DISPLAY);
}

/** @param {string} url */
export function openBrowser(url) {
  const { platform, env, stdin, stdout } = process;
  if (!isDesktopTerminal({ interactive: stdin.isTTY && stdout.isTTY, platform, env })) return;
  const opener = platform === "darwin" ? "open" : "xdg-open";
  spawn(opener, [url], { detached: true, stdio: "ignore" })
    .on("error", () => announce(`${opener} is missing, so open that address yourself`))
    .unref();
}
