import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { chooseCommand } from "./choose-command.js";

test.each([
  ["", false, "demo"],
  ["", true, "serve --config watchglass.yaml"],
  ["--port 5000", false, "demo --port 5000"],
  ["--port 5000", true, "serve --config watchglass.yaml --port 5000"],
  ["--etcd=127.0.0.1:2379", true, "serve --etcd=127.0.0.1:2379"],
  ["--kubeconfig k", false, "serve --kubeconfig k"],
  ["--config other.yaml", true, "serve --config other.yaml"],
  ["--prefix /a", false, "serve --prefix /a"],
  ["--help", false, "serve --help"],
  ["demo --port 5000", true, "demo --port 5000"],
])("the flags %j, where a config file is %j, run %j", (flags, hasFile, command) => {
  expect(chooseCommand(flags.split(" ").filter(Boolean), hasFile).join(" ")).toBe(command);
});

test("each of the program's commands is run as it is given", () => {
  const source = readFileSync(new URL("../server/cli/run-cli.ts", import.meta.url), "utf8");
  const names = [...source.matchAll(/\.command\("([\w-]+)"\)/g)].map(([, name]) => name);
  expect(names).toContain("serve");
  for (const name of names) {
    expect(chooseCommand([name, "--config", "w.yaml"], true)).toEqual([name, "--config", "w.yaml"]);
  }
});
