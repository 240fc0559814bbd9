import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { binaryCache, findOnPath } from "@/lab/binaries";

const run = promisify(execFile);

/** Each program's Debian package, and its path in there. */
const programs = {
  nginx: ["nginx", "usr/sbin/nginx"],
  haproxy: ["haproxy", "usr/sbin/haproxy"],
  promtool: ["prometheus", "usr/bin/promtool"],
  alertmanager: ["prometheus-alertmanager", "usr/bin/prometheus-alertmanager"],
  blackbox_exporter: ["prometheus-blackbox-exporter", "usr/bin/prometheus-blackbox-exporter"],
} as const;

/**
 * The path of a program that the tests or benchmarks run. One that is not on PATH is unpacked from
 * Debian's package into the cache: an install would need root, and would start it as a service.
 */
export async function debianProgram(name: keyof typeof programs): Promise<string> {
  const [debianPackage, path] = programs[name];
  const env = { PATH: [process.env.PATH, "/usr/sbin"].join(delimiter) };
  const found = findOnPath(name, env) ?? findOnPath(path.replace(/.*\//, ""), env);
  if (found) return found;

  const home = join(binaryCache(process.env), "..", "debian", name);
  if (!existsSync(home)) {
    await unpack(debianPackage, path, home).catch((cause: unknown) => {
      const advice = `Install ${name} and put it on PATH`;
      throw new Error(`Debian's ${debianPackage} could not be unpacked. ${advice}`, { cause });
    });
  }
  return join(home, "run");
}

async function unpack(debianPackage: string, path: string, home: string): Promise<void> {
  await mkdir(join(home, ".."), { recursive: true });
  const dir = await mkdtemp(`${home}-`);
  try {
    await download(debianPackage, dir).catch(async () => {
      await run("apt-get", ["update", "-q"]);
      await download(debianPackage, dir);
    });
    for (const file of await readdir(dir)) {
      await run("dpkg-deb", ["--extract", file, "root"], { cwd: dir });
      await rm(join(dir, file));
    }
    const isAlertmanager = debianPackage === programs.alertmanager[0];
    if (isAlertmanager) await relocate(join(dir, "root", path));
    const launcher = [
      "#!/bin/sh",
      'root="$(dirname "$0")/root"',
      ...(isAlertmanager ? ['cd "$root"'] : []),
      'export LD_LIBRARY_PATH="$root/usr/lib:$root/usr/lib/$(uname -m)-linux-gnu"',
      `exec "$root/${path}" "$@"\n`,
    ];
    await writeFile(join(dir, "run"), launcher.join("\n"), { mode: 0o755 });
    // Another test may have got there first.
    await rename(dir, home).catch((error: unknown) => {
      if (!existsSync(home)) throw error;
    });
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** Alertmanager has the folder of its templates built in. The same path, made relative, is as long. */
async function relocate(binary: string): Promise<void> {
  const folder = "usr/share/prometheus/alertmanager";
  const bytes = await readFile(binary, "latin1");
  await writeFile(binary, bytes.replaceAll(`/${folder}`, `${folder}/`), "latin1");
}

/** The package, and the shared libraries that it needs and this machine lacks. */
async function download(debianPackage: string, dir: string): Promise<void> {
  const plan = await run("apt-get", [
    "--simulate",
    "--no-install-recommends",
    "install",
    debianPackage,
  ]);
  const libraries = plan.stdout.match(/(?<=^Inst )lib(?!js)\S+/gm) ?? [];
  await run("apt-get", ["download", debianPackage, ...libraries], { cwd: dir });
}
