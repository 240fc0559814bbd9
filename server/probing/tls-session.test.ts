import { createServer } from "node:tls";
import { afterEach, describe, expect, test, vi } from "vitest";
import { createAuthority } from "@/lab/certificates";
import { listen } from "@/test/probe-harness";
import { Dialer } from "./dialer";
import { Cancel } from "./limits";
import { FULL_HANDSHAKE_MS, HANDSHAKES_TO_SETTLE, TlsSession } from "./tls-session";

afterEach(() => vi.restoreAllMocks());

const authority = await createAuthority();
const names = ["api.test"];
const good = await authority.issueServer({ names });
const ok = { kind: "status", status: 200 };

describe.each(["TLSv1.2", "TLSv1.3"])("over %s", (maxVersion) => {
  async function start() {
    /** For each request that arrived, whether its session was resumed. */
    const resumed = [];
    const server = createServer({ ...good, maxVersion }, (socket) => {
      socket.on("error", () => undefined);
      socket.once("data", () => {
        resumed.push(socket.isSessionReused());
        socket.end("HTTP/1.1 200 OK\r\n\r\n");
      });
    });
    const { port } = await listen(server);
    const shown = [];
    const session = new TlsSession((certificate) => shown.push(certificate));
    const dialer = new Dialer(authority.cert);
    const tls = { name: "api.test", verify: true };
    const target = { host: "127.0.0.1", port, timeoutMs: 20_000, tls, request: "GET /\r\n\r\n" };
    return {
      resumed,
      shown,
      probe: () => dialer.probe(target, "127.0.0.1", new Cancel(), session),
      replace(pair, { keepsSessions }) {
        const ticketKeys = keepsSessions ? server.getTicketKeys() : undefined;
        server.setSecureContext({ ...pair, maxVersion, ticketKeys });
      },
    };
  }

  test("sessions are resumed, until a full handshake each minute finds the certificate expired", async () => {
    const { probe, resumed, replace } = await start();
    expect([await probe(), await probe()]).toEqual([ok, ok]);
    const notAfter = new Date(Date.now() - 60_000);
    replace(await authority.issueServer({ names, notAfter }), { keepsSessions: true });
    expect([await probe(), resumed]).toEqual([ok, [false, true, true]]);

    const now = performance.now.bind(performance);
    vi.spyOn(performance, "now").mockImplementation(() => now() + FULL_HANDSHAKE_MS);
    const expired = { reason: "certificate expired" };
    expect([await probe(), await probe()]).toMatchObject([expired, expired]);
  });

  test("no session is resumed past the end of its certificate", async () => {
    const { probe, resumed, shown } = await start();
    await probe();
    vi.spyOn(Date, "now").mockReturnValue(Date.parse(shown[0].validTo));
    await probe();
    expect(resumed).toEqual([false, false]);
  });

  test.each([
    ["certificate name mismatch", () => authority.issueServer({ names: ["other.test"] })],
    [
      "certificate not trusted",
      async () => (await createAuthority("Other")).issueServer({ names }),
    ],
  ])("a server that declines the session is sent nothing, given a %s", async (reason, issue) => {
    const { probe, resumed, replace } = await start();
    await probe();
    replace(await issue(), { keepsSessions: false });
    expect([await probe(), resumed]).toMatchObject([{ kind: "tcp", reason }, [false]]);
  });

  test("a new certificate is looked at until the old one can be taken for replaced", async () => {
    const { probe, resumed, replace } = await start();
    await probe();
    replace(await authority.issueServer({ names }), { keepsSessions: false });
    while (resumed.length < HANDSHAKES_TO_SETTLE + 3) expect(await probe()).toEqual(ok);
    expect(resumed.indexOf(true)).toBe(HANDSHAKES_TO_SETTLE + 2);
  });
});
