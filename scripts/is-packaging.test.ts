import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";

test("real npm builds once to pack or to install from git, and never to install our packages", () => {
  const dir = realpathSync(scratchForTest());
  const [ours, theirs, builds] = ["ours", "theirs", "builds"].map((name) => join(dir, name));
  for (const project of [ours, theirs]) mkdirSync(project);
  const manifest = { name: "ours", version: "1.0.0", scripts: { prepare: "node prepare.mjs" } };
  writeFileSync(join(ours, "package.json"), JSON.stringify(manifest));
  writeFileSync(join(theirs, "package.json"), "{}");
  writeFileSync(
    join(ours, "prepare.mjs"),
    `import { appendFileSync } from "node:fs";
     import { isPackaging } from "${import.meta.dirname}/is-packaging.js";
     if (isPackaging(process.env, import.meta.dirname)) appendFileSync("${builds}", "x");`,
  );
  const git = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
  const { PATH, HOME } = process.env;
  function buildsOf(command, cwd = ours) {
    writeFileSync(builds, "");
    const env = { PATH, HOME, npm_config_offline: "true", npm_config_cache: join(dir, "cache") };
    execFileSync("sh", ["-c", command], { cwd, env, stdio: "pipe" });
    return readFileSync(builds).length;
  }

  expect(buildsOf(`npm install && npm ci && git init && git add . && ${git} commit -m a`)).toBe(0);
  expect(buildsOf("npm pack")).toBe(1);
  expect(buildsOf(`npm install git+file://${ours}`, theirs)).toBe(1);
}, 90_000);
