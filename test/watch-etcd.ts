import { EtcdSource } from "@/server/sources/etcd/etcd-source";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { briefPauses, runWatch } from "./run-watch";
import { stopAfterTest } from "./stop-after-test";

/** A real etcd, a link to it that can be broken, and a way to watch `/p/` through that link. */
export async function etcdBehindLink(options = {}) {
  const etcd = await stopAfterTest(startEtcd(options));
  const link = await stopAfterTest(startFaultProxy(etcd.port));
  const endpoints = [`http://127.0.0.1:${link.port}`];
  const watchIt = ({ auditMs = Infinity, loop = briefPauses, ...source } = {}) =>
    runWatch(new EtcdSource({ endpoints, prefix: "/p/", ...source }), { auditMs, ...loop });
  return { etcd, link, watchIt };
}
