import { binaryCache, type Environment } from "../binaries";

/** The lab cannot run on this machine. The message says why, and what to do about it. */
export class LabUnavailable extends Error {
  static missing(names: string, failures: string[], env: Environment): LabUnavailable {
    const advice =
      "Either install micromamba and try again, or get the binaries yourself and put them " +
      `on PATH, in ${binaryCache(env)}, or in a folder named by KUBEBUILDER_ASSETS.`;
    const lines = [`${names} could not be found or installed.`, ...failures, advice];
    return new LabUnavailable(lines.join("\n"));
  }

  static notStarting(why: string): LabUnavailable {
    const advice =
      "Get an etcd and a kube-apiserver that run on this machine, as conda-forge's etcd and " +
      "kubernetes-server packages have them, and name their folder in KUBEBUILDER_ASSETS.";
    return new LabUnavailable(
      ["etcd and kube-apiserver did not both start.", why, advice].join("\n"),
    );
  }
}
