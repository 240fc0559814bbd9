import { scratchDir } from "@/server/util/folders";
import { requireBinary } from "./binaries";
import { etcdWriter } from "./etcd-writer";
import { freePort, loopback, onFreePorts } from "./free-port";
import { startProcess } from "./process";
import { Teardown } from "./teardown";

/** A real `etcd grpc-proxy` in front of the etcd at `port`, with a client that goes through it. */
export function startGrpcProxy(port: number) {
  return onFreePorts(() =>
    Teardown.onFailure(async (teardown) => {
      const { path: dir, remove } = scratchDir("grpc-proxy");
      teardown.add(remove);
      const address = `${loopback}:${await freePort()}`;
      const proxy = await startProcess({
        binary: requireBinary("etcd"),
        args: [
          ...["grpc-proxy", "start", `--endpoints=${loopback}:${port}`, `--data-dir=${dir}`],
          ...[`--listen-addr=${address}`, `--advertise-client-url=${address}`],
        ],
        isReady: ({ log }) => Promise.resolve(log().includes("listening for gRPC proxy client")),
      });
      teardown.add(proxy.kill);
      const url = `http://${address}`;
      const { client } = etcdWriter(url, undefined);
      teardown.add(() => client.close());
      return { url, client, stop: () => teardown.run() };
    }),
  );
}
