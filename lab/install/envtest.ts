import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract } from "tar";
// From the release index of kubernetes-sigs/controller-tools, which publishes the archives.
import archives from "./envtest-1.34.1.json";
import type { Installer } from "./installer";

export interface EnvtestArchive {
  url: string;
  sha512: string;
}

export function envtestArchive(platform: string, arch: string): EnvtestArchive | undefined {
  const name = `${platform}-${arch === "x64" ? "amd64" : arch}`;
  return archives.find((archive) => archive.platform === name);
}

/** Takes the binaries from the Kubernetes project's archive for testing controllers. */
export function envtestInstaller(archive: EnvtestArchive): Installer {
  return {
    name: archive.url,
    async fetchInto(dir, _wanted, signal) {
      const file = join(dir, "envtest.tar.gz");
      const sha512 = await download(archive.url, file, signal);
      if (sha512 !== archive.sha512) {
        throw new Error(`its SHA-512 is ${sha512}, where ${archive.sha512} was expected`);
      }
      await extract({ file, cwd: dir, strict: true, preserveOwner: false });
      return join(dir, "controller-tools", "envtest");
    },
  };
}

/** Gives the SHA-512 of what it wrote. */
async function download(url: string, file: string, signal: AbortSignal): Promise<string> {
  const { ok, status, body } = await fetch(url, { signal });
  if (!ok || !body) throw new Error(`the server answered ${status}`);
  const hash = createHash("sha512");
  await pipeline(async function* () {
    for await (const chunk of body) {
      hash.update(chunk);
      yield chunk;
    }
  }, createWriteStream(file));
  return hash.digest("hex");
}
