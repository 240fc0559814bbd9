import { z } from "zod";
import type { EtcdConfig } from "./config";
import { valueAt } from "./data-path";
import { duration } from "./duration";
import { acrossKeys, matching, oneOrMore, optional, text, toggle, type Complain } from "./fields";
import { gatewayList } from "./gateway-schema";
import { readableFileField, type Surroundings } from "./paths";
import { defaultCheck } from "./probes-schema";

const ENDPOINT = /^(?:(https?):\/\/)?([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?\/?$/i;
const ENDPOINT_RULE = "must be host:port, with or without http:// or https://, and with no path";

const endpoint = z.string(ENDPOINT_RULE).transform((value, context) => {
  const [, scheme, host, port = "2379"] = ENDPOINT.exec(value.trim()) ?? [];
  // A URL would take a port on its own, 2379, for the address 0.0.9.75.
  if (host && /\D/.test(host) && Number(port) > 0 && URL.canParse(`http://${host}:${port}`)) {
    return { scheme: scheme?.toLowerCase(), address: `${host}:${Number(port)}` };
  }
  context.addIssue(
    value.includes("@")
      ? "must not hold credentials: set username and password in the config file"
      : ENDPOINT_RULE,
  );
  return z.NEVER;
});

const name = matching(/^[^/\p{Cc}]+$/u, 'must not be empty or contain "/"').refine(
  (value) => value !== "static",
  'must not be "static", which names the upstreams of the config file',
);

export function etcdSchema(surroundings: Surroundings): z.ZodType<EtcdConfig> {
  const file = optional(readableFileField(surroundings));
  return z
    .strictObject({
      name,
      endpoints: oneOrMore(endpoint, ","),
      prefix: text.optional(),
      layout: z.enum(["apisix", "raw"]).default("apisix"),
      probe: toggle.default(true),
      audit: duration(100).prefault("5m"),
      username: optional(text),
      password: optional(text),
      tls: z
        .strictObject({ ca: file, cert: file, key: file })
        .check(together("cert", "key"))
        .optional(),
      gateways: gatewayList,
      defaultCheck: defaultCheck.optional(),
    })
    .check(together("username", "password"), acrossKeys(oneScheme), acrossKeys(apisixOnly))
    .transform(({ endpoints, prefix, ...source }) => {
      const scheme =
        endpoints.find((each) => each.scheme)?.scheme ?? (source.tls ? "https" : "http");
      return {
        ...source,
        endpoints: [...new Set(endpoints.map(({ address }) => `${scheme}://${address}`))],
        // Without the slash, /apisix would also match the keys of /apisix-staging.
        prefix:
          source.layout === "raw" ? (prefix ?? "") : (prefix ?? "/apisix").replace(/\/*$/, "/"),
      };
    });
}

function together(one: string, other: string) {
  return acrossKeys((value, complain) => {
    if (value[one] && !value[other]) complain([other], `is required with ${one}`);
    if (value[other] && !value[one]) complain([one], `is required with ${other}`);
  });
}

function apisixOnly(source: Record<string, unknown>, complain: Complain): void {
  if (source.layout !== "raw") return;
  const rule = "needs layout: apisix, since the raw layout has no upstreams";
  if (Array.isArray(source.gateways) && source.gateways.length > 0) complain(["gateways"], rule);
  if (source.defaultCheck) complain(["defaultCheck"], rule);
}

function oneScheme({ endpoints, tls }: Record<string, unknown>, complain: Complain): void {
  if (!Array.isArray(endpoints)) return;
  const schemes = endpoints.map((each) => valueAt(each, ["scheme"]));
  if (!schemes.includes("http")) return;
  if (schemes.includes("https")) complain(["endpoints"], "must not mix http:// and https://");
  else if (tls) complain(["endpoints"], "must not be http:// when tls is set");
}
