import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { startApiServer } from "../lab/api-server";
import { startEtcd } from "../lab/etcd";
import { listenOnFreePort, loopback } from "../lab/free-port";
import {
  ensureBinaries,
  ensureControllers,
  ensureKubectl,
  ensureOauth2Proxy,
} from "../lab/install/ensure-binaries";
import { Teardown } from "../lab/teardown";

/**
 * Without etcd and kube-apiserver, the run fails here. Only the tests that need a controller manager,
 * a scheduler, kubectl or oauth2-proxy may skip, on a machine without conda, and never in CI.
 */
export default async function setup(project) {
  const progress = (message) => console.error(message);
  await ensureBinaries({ progress });
  if (!(await ensureControllers({ progress })) && process.env.CI) {
    throw new Error("CI needs kube-controller-manager and kube-scheduler");
  }
  if (!(await ensureKubectl({ progress })) && process.env.CI) throw new Error("CI needs kubectl");
  // For a browser test, which runs after these.
  await ensureOauth2Proxy({ progress });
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
