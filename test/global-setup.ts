import { ensureBinaries } from "../lab/install/ensure-binaries";

/** Integration tests never skip: without etcd and kube-apiserver, the run fails here. */
export default function setup() {
  return ensureBinaries({ progress: (message) => console.error(message) });
}
