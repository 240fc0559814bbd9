import { isIP } from "node:net";
import { z } from "zod";
import { listOf, matching, optional, text } from "./fields";

const PORT_RULE = "must be a whole number from 0 (any free port) to 65535";
const PATH_RULE = "must be a path of letters, digits and - _ . ~, such as /tools/watchglass";
const ORIGIN_RULE = "must be an origin with no path, such as https://portal.example.com, or self";
const URL_RULE = "must be the http:// or https:// address at which browsers reach Watchglass";

export const isHost = (host: string) =>
  isIP(host) !== 0 || /^[a-z\d]([\w.-]*[a-z\d])?$/i.test(host);

const host = (isAllowed: (host: string) => boolean) =>
  text
    .transform((host) => host.trim().replace(/^\[(.*)\]$/, "$1"))
    .refine(isAllowed, "must be an IP address or a host name, with no scheme or port");

/** Empty at the root, and otherwise with a slash at its start and none at its end. */
const basePath = text
  .transform((path) => path.trim().split("/").filter(Boolean))
  .refine((parts) => parts.every((part) => /^(?!\.\.?$)[\w.~-]+$/.test(part)), PATH_RULE)
  .transform((parts) => parts.map((part) => `/${part}`).join(""));

/** These go into a header, so nothing but an origin will do. */
const ancestor = matching(
  /^('?self'?|https?:\/\/((\*\.)?[a-z\d]([a-z\d.-]*[a-z\d])?)(:(\d{1,5}|\*))?\/?)$/i,
  ORIGIN_RULE,
).transform((origin) =>
  origin
    .toLowerCase()
    .replace(/\/$/, "")
    .replace(/^'?self'?$/, "'self'"),
);

const publicUrl = text.transform((given, context) => {
  const url = URL.parse(given.trim());
  const isPlain = url && `${url.origin}${url.pathname}` === url.href;
  if (isPlain && /^https?:$/.test(url.protocol)) return url.href.replace(/\/$/, "");
  context.addIssue(URL_RULE);
  return z.NEVER;
});

export const serverSchema = z
  .strictObject({
    host: host(isHost).default("127.0.0.1"),
    port: z
      .union([z.number(), z.string()], PORT_RULE)
      .refine((port) => /^\d+$/.test(String(port).trim()) && Number(port) <= 65535, PORT_RULE)
      .transform(Number)
      .default(4680),
    basePath: basePath.prefault("/"),
    publicUrl: optional(publicUrl),
    allowedHosts: listOf(
      host((name) => name === "*" || isHost(name)).transform((name) => name.toLowerCase()),
    ).default([]),
    frameAncestors: listOf(ancestor).default([]),
  })
  .transform(({ publicUrl, ...server }, context) => {
    if (publicUrl === undefined) return server;
    const { origin, pathname } = new URL(publicUrl);
    if (pathname !== "/" && pathname !== server.basePath) {
      const message = `must have no path, or else the base path, which is ${server.basePath || "/"}`;
      context.addIssue({ code: "custom", path: ["publicUrl"], message });
    }
    return { ...server, publicUrl: origin + server.basePath };
  });
