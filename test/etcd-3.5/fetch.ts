import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { binaryCache } from "../../lab/binaries";

const run = promisify(execFile);

/** conda-forge stops at 3.4. This is the release of Debian that has 3.5. */
const SUITE = "trixie";
const KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

export const folder = join(binaryCache(process.env), "..", "etcd-3.5");

/** A failure is only logged here, so that it fails the tests that need 3.5 and no others. */
export default async function setup(): Promise<void> {
  if (!existsSync(join(folder, "etcd"))) await unpack().catch(console.error);
}

/** apt gets lists of its own, from the mirror that it already uses, so the machine's stay as they are. */
async function unpack(): Promise<void> {
  const mirrors = ["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"];
  const listed = async () => (await run("apt-get", mirrors)).stdout.split("\n")[0];
  const mirror = (await listed()) || (await run("apt-get", ["update", "-q"]).then(listed));
  if (!mirror) throw new Error("apt has no Debian mirror among its sources");

  await mkdir(folder, { recursive: true });
  const dir = await mkdtemp(join(folder, "apt-"));
  try {
    await mkdir(join(dir, "lists", "partial"), { recursive: true });
    await writeFile(
      join(dir, "sources.list"),
      `deb [signed-by=${KEYRING}] ${mirror} ${SUITE} main\n`,
    );
    const apart = [
      `Dir::Etc::SourceList=${dir}/sources.list`,
      "Dir::Etc::SourceParts=-",
      `Dir::State::Lists=${dir}/lists`,
      `Dir::Cache=${dir}`,
      "Acquire::Languages=none",
    ].flatMap((option) => ["-o", option]);
    await run("apt-get", [...apart, "update", "-q"]);
    await run("apt-get", [...apart, "download", `etcd-server/${SUITE}`], { cwd: dir });
    const debs = (await readdir(dir)).filter((file) => file.endsWith(".deb"));
    await run("dpkg-deb", ["--extract", ...debs, "root"], { cwd: dir });
    await rename(join(dir, "root/usr/bin/etcd"), join(folder, "etcd"));
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
