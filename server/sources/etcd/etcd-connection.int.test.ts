import { expect, onTestFinished, test, vi } from "vitest";
import { etcdBehindLink } from "@/test/watch-etcd";

test("a reset of an open watch is shown on it, and throws nothing that would end the process", async () => {
  const uncaught = vi.fn();
  process.on("uncaughtExceptionMonitor", uncaught);
  onTestFinished(() => void process.off("uncaughtExceptionMonitor", uncaught));
  const { link, watchIt } = await etcdBehindLink();
  const watch = watchIt();
  await watch.until("live");

  link.cut();
  await watch.until("retrying");
  link.heal();
  await watch.until("live");

  expect(uncaught).not.toHaveBeenCalled();
});
