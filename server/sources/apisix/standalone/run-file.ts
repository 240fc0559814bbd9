import { basename } from "node:path";
import type { ApisixFileConfig } from "@/server/config/config";
import { withSslCertificates } from "@/server/sources/certificates/holders";
import type { SourceContext, SourceKind } from "@/server/sources/context";
import { apisixFields } from "@/server/sources/fields/field-trackers";
import { reportIfEmpty } from "@/server/sources/source-empty";
import { ApisixStore } from "../apisix-store";
import { followSource } from "../follow-source";
import { runGateways } from "../gateways/run-gateways";
import { FileSource, NO_PREFIX as prefix } from "./file-source";

export const apisixFileSources: SourceKind = {
  wanted: ({ apisixFiles }) =>
    apisixFiles.map((config) => ({
      name: `file ${config.name}`,
      config,
      run: (context) => runFile(config, context),
    })),
  // Its rows are of the same kinds as an etcd's, whose sweep covers both.
  sweep: () => undefined,
};

/** Watches a standalone gateway's file, and its upstreams and gateways. */
async function runFile(config: ApisixFileConfig, context: SourceContext): Promise<void> {
  const { name, file, gateways } = config;
  const { reporter, prober, watches, signal } = context;
  // A card shows a watch's target, and may not learn of our folders.
  const target = basename(file);
  const store = new ApisixStore({ name, prefix, prober, reporter, isStandalone: true });
  followSource(config, target, store, context);

  const watching = watches.run(
    {
      id: name,
      spec: { kind: "file", target, gateways: gateways.length },
      source: new FileSource(file, () => watches.cacheOf(name)?.entries),
      consumer: withSslCertificates(store, { name, prefix }, context),
      fields: apisixFields(prefix, context.fieldPolicy),
      reporter,
      // Every change is read whole, so there is nothing that an audit could find.
      auditMs: Infinity,
      maxPauseMs: 1000,
    },
    signal,
  );
  const isEmpty = () => Promise.resolve(`${file} holds no objects, so no upstream is checked.`);
  await Promise.all([
    watching,
    runGateways({ name, prefix, gateways }, context),
    reportIfEmpty(name, isEmpty, context),
  ]);
}
