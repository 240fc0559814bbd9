import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { startApiServer } from "../lab/api-server";
import { startEtcd } from "../lab/etcd";
import { listenOnFreePort, loopback } from "../lab/free-port";
import { ensureBinaries } from "../lab/install/ensure-binaries";
import { Teardown } from "../lab/teardown";

/** Integration tests never skip: without etcd and kube-apiserver, the run fails here. */
export default async function setup(project) {
  await ensureBinaries({ progress: (message) => console.error(message) });
  const teardown = new Teardown();
  project.provide("sharedApiServer", await offerApiServer(teardown));
  return () => teardown.run();
}

/** Answers `sharedApiServer`. The server starts when first asked for, so other runs pay nothing. */
async function offerApiServer(teardown) {
  let starting;
  async function start() {
    const etcd = await teardown.keep(startEtcd());
    return teardown.keep(startApiServer({ etcd, users: ["first", "second"], auditLog: true }));
  }
  async function answer(request) {
    const { authority, url, port, dir, caFile, adminToken, tokens } = await (starting ??= start());
    if (request.url === "/client") return authority.issueClient(await json(request));
    return { url, port, dir, caFile, adminToken, tokens, ca: authority.cert };
  }

  const offer = createServer((request, response) => {
    answer(request).then(
      (body) => response.end(JSON.stringify(body)),
      (error) => response.writeHead(500).end(error.message),
    );
  });
  teardown.add(() => offer.close().closeAllConnections());
  return `http://${loopback}:${await listenOnFreePort(offer)}`;
}
