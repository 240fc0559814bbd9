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
import { ensurePostgres } from "../lab/install/ensure-postgres";
import { startPostgres } from "../lab/postgres";
import { Teardown } from "../lab/teardown";

/**
 * Without etcd, kube-apiserver and PostgreSQL, the run fails here. Only the tests that need a
 * controller manager, a scheduler, kubectl or oauth2-proxy may skip, on a machine without conda,
 * and never in CI.
 */
export default async function setup(project) {
  const progress = (message) => console.error(message);
  await ensureBinaries({ progress });
  await ensurePostgres({ progress });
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

/** Answers `sharedApiServer` and `emptyDatabase`. Each server starts only when first asked for. */
async function offerApiServer(teardown) {
  let starting, postgres;
  async function start() {
    const etcd = await teardown.keep(startEtcd());
    return teardown.keep(startApiServer({ etcd, users: ["first", "second"], auditLog: true }));
  }
  async function answer(request) {
    if (request.url === "/postgres") return (postgres ??= teardown.keep(startPostgres()));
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
