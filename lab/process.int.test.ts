import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { processesWith } from "@/test/processes";
import { runTypeScript } from "@/test/run-typescript";
import { scratchForTest } from "@/test/scratch-for-test";

test("SIGKILL of the parent takes its servers with it, a frozen one too, and their folders", async () => {
  const tmp = scratchForTest();
  const parent = await runTypeScript(
    `import { startEtcd } from "./lab/etcd";
     const [frozen] = await Promise.all([startEtcd(), startEtcd()]);
     frozen.freeze();
     console.log("started");`,
    { TMPDIR: tmp },
  );
  const frozen = () => processesWith(`${tmp}/`).filter(({ state }) => state.startsWith("T"));
  await expect.poll(frozen).toHaveLength(1);
  expect(readdirSync(tmp)).toHaveLength(2);

  parent.kill("SIGKILL");
  await expect.poll(() => [...processesWith(`${tmp}/`), ...readdirSync(tmp)]).toEqual([]);
});
