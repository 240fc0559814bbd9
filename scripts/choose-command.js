export const configFile = "watchglass.yaml";

const commands = ["serve", "agent", "demo", "check", "migrate", "wait", "export", "open"];

/**
 * The arguments that `npm start -- ARGS` gives to `watchglass`.
 * @param {string[]} args
 * @param {boolean} hasConfigFile
 */
export function chooseCommand(args, hasConfigFile) {
  if (commands.includes(args[0] ?? "")) return args;
  const flags = args.map((arg) => arg.split("=")[0]);
  const given = (/** @type {string[]} */ ...names) => names.some((name) => flags.includes(name));

  if (given("--config", "--etcd", "--kubeconfig", "--help", "-h")) return ["serve", ...args];
  if (hasConfigFile) return ["serve", "--config", configFile, ...args];
  // The demo has no --prefix, and `serve` can say what is missing beside it.
  return [given("--prefix") ? "serve" : "demo", ...args];
}
