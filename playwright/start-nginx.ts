import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "@/lab/free-port";
import { startProcess } from "@/lab/process";
import { scratchDir } from "@/server/util/folders";
import { debianProgram } from "@/test/debian-program";

const BUFFERS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** Runs a real nginx on a file such as goes in conf.d, with its `listen 80` moved to a free port. */
export async function startNginx(site: string) {
  const dir = scratchDir("nginx");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const file = join(dir.path, "nginx.conf");
  writeFileSync(
    file,
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off;
      ${BUFFERS.map((name) => `${name}_temp_path ${name};`).join(" ")}
      ${site.replace("listen 80;", `listen 127.0.0.1:${port};`)}
    }`,
  );
  const nginx = await startProcess({
    binary: await debianProgram("nginx"),
    args: ["-p", dir.path, "-c", file, "-e", "stderr"],
    isReady: () => fetch(url, { method: "HEAD", redirect: "manual" }).then(() => true),
  });
  return {
    url,
    async stop() {
      await nginx.kill();
      await dir.remove();
    },
  };
}
