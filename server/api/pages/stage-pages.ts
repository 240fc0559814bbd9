import * as fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import nextConfig, { PLACEHOLDER } from "@/next.config";
import { packageRoot, scratchDir } from "@/server/util/folders";
import { messageOf } from "@/server/util/errors";

/** What a build leaves that serving does not need. package.json's `files` leaves out the same. */
const UNUSED = /^\.next\/(build|cache|dev|diagnostics|types)$|\.(map|nft\.json)$/;
const TOUCH_EVERY_MS = 3_600_000;

/**
 * Copies the built pages to a temporary folder, with the base path in place of the placeholder.
 * The folder lasts as long as the process. The package's own may be read-only, or shared.
 */
export function stagePages(basePath: string, root = packageRoot()): string {
  if (!fs.existsSync(join(root, ".next", "BUILD_ID"))) {
    throw new Error("the pages are not built: run `npm run build`");
  }
  try {
    const { path: dir } = scratchDir("pages");
    process.once("exit", () => fs.rmSync(dir, { recursive: true, force: true }));

    const write = (file: string, bytes: string) => {
      fs.mkdirSync(dirname(join(dir, file)), { recursive: true });
      fs.writeFileSync(join(dir, file), bytes.replaceAll(PLACEHOLDER, basePath), "latin1");
    };
    // Latin-1 gives back every byte as it was, so fonts pass through whole.
    for (const file of [...filesUnder(root, ".next"), ...filesUnder(root, "public")]) {
      write(file, fs.readFileSync(join(root, file), "latin1"));
    }
    write("next.config.mjs", `export default ${JSON.stringify(nextConfig)};`);
    const next = createRequire(import.meta.url).resolve("next/package.json");
    fs.symlinkSync(dirname(dirname(next)), join(dir, "node_modules"));

    setInterval(touch, TOUCH_EVERY_MS, dir).unref();
    return dir;
  } catch (cause) {
    const advice = "set TMPDIR to a folder that can be written";
    throw new Error(`could not copy the pages (${messageOf(cause)}): ${advice}`, { cause });
  }
}

function filesUnder(root: string, folder: string): string[] {
  return fs.readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (UNUSED.test(path)) return [];
    return entry.isDirectory() ? filesUnder(root, path) : [path];
  });
}

/** Linux and macOS delete temporary files that have lain unused for some days. */
function touch(dir: string): void {
  const now = new Date();
  try {
    for (const file of [".", ...filesUnder(dir, ".")]) fs.lutimesSync(join(dir, file), now, now);
  } catch {
    // A page that has gone fails when it is asked for, which is no reason to stop recording.
  }
}
