import { expect, test } from "vitest";
import { createAuthority } from "@/lab/certificates";
import { CollectingReporter } from "@/test/collecting-reporter";
import { Certificates, parseCertificate } from "./certificates";

test("servers that take turns behind one address keep their rows, and a replaced certificate goes", async () => {
  const authority = await createAuthority();
  const [old, renewed] = [await authority.issueServer(), await authority.issueServer()].map(
    ({ cert }) => parseCertificate(cert),
  );
  const [certificates, reporter] = [new Certificates(), new CollectingReporter()];
  function meet(certificate) {
    certificates.see({ role: "apiServer", cluster: "prod", name: "lb:443", isWanted: () => true }, [
      certificate,
    ]);
    certificates.report(reporter.state(), reporter);
  }

  for (let probe = 0; probe < 60; probe++) meet(probe % 3 === 0 ? old : renewed);
  expect(reporter.events.map(({ type }) => type)).toEqual(["certificate.seen", "certificate.seen"]);
  for (let probe = 0; probe < 20; probe++) meet(renewed);
  expect(reporter.state().certificates.size).toBe(1);
});
