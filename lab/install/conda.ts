import { join } from "node:path";
import { findOnPath, type Environment, type LabBinary } from "../binaries";
import { runIn, type Installer } from "./installer";

const KUBERNETES = "kubernetes-server=1.34";
const packages: Record<LabBinary, string> = {
  etcd: "etcd<3.7",
  "kube-apiserver": KUBERNETES,
  "kube-controller-manager": KUBERNETES,
  "kube-scheduler": KUBERNETES,
  kubectl: "kubernetes-client=1.34",
  "oauth2-proxy": "oauth2-proxy>=7.11",
};

/** Each of micromamba, mamba and conda that is on PATH. */
export function condaTools(env: Environment): { name: string; binary: string }[] {
  return ["micromamba", "mamba", "conda"].flatMap((name) => {
    const binary = findOnPath(name, env);
    return binary === undefined ? [] : [{ name, binary }];
  });
}

export function condaInstallers(env: Environment): Installer[] {
  return condaTools(env).map(({ name, binary }) => ({
    name: `conda-forge with ${name}`,
    fetchInto: (dir, wanted, signal) =>
      createPrefix(binary, dir, new Set(wanted.map((each) => packages[each])), signal),
  }));
}

/** Installs packages of conda-forge in `env` under a folder, and gives the folder of their programs. */
export async function createPrefix(
  binary: string,
  dir: string,
  specs: Iterable<string>,
  signal: AbortSignal,
): Promise<string> {
  const prefix = join(dir, "env");
  const create = ["create", "--yes", "--quiet", "--prefix", prefix];
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await runIn(dir, binary, [...create, ...channel, ...specs], signal);
  return join(prefix, "bin");
}
