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

/** An installer for each of micromamba, mamba and conda that is on PATH. */
export function condaInstallers(env: Environment): Installer[] {
  return ["micromamba", "mamba", "conda"].flatMap((name) => {
    const binary = findOnPath(name, env);
    return binary === undefined ? [] : [condaInstaller(name, binary)];
  });
}

function condaInstaller(name: string, binary: string): Installer {
  return {
    name: `conda-forge with ${name}`,
    async fetchInto(dir, wanted, signal) {
      const prefix = join(dir, "env");
      const create = ["create", "--yes", "--quiet", "--prefix", prefix];
      const channel = ["--override-channels", "--channel", "conda-forge"];
      const specs = new Set(wanted.map((each) => packages[each]));
      await runIn(dir, binary, [...create, ...channel, ...specs], signal);
      return join(prefix, "bin");
    },
  };
}
