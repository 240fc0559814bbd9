import { z } from "zod";
import { valueAt } from "./data-path";
import { matching, optional, unique, type Complain } from "./fields";

/** Of a site, and of an agent. */
export const NAME = /^[\w.-]{1,63}$/;
export const NAME_RULE = "must be up to 63 letters, digits and - _ .";

const name = matching(NAME, NAME_RULE);

/** Where a source's or an upstream's nodes are probed from. */
export const siteField = optional(name);

export const sitesSchema = z
  .array(
    z.strictObject({
      name,
      token: matching(/^[ -~]+$/, "must be one line of ASCII text, and not empty"),
    }),
  )
  .check(unique("name"), unique("token"))
  .default([]);

export function namesKnownSites(config: Record<string, unknown>, complain: Complain): void {
  const listOf = (key: string): unknown[] => (Array.isArray(config[key]) ? config[key] : []);
  const known = new Set(listOf("sites").map((site) => valueAt(site, ["name"])));
  for (const key of ["etcd", "apisixFiles", "upstreams"]) {
    listOf(key).forEach((item, index) => {
      const site = valueAt(item, ["site"]);
      if (site === undefined || known.has(site)) return;
      complain([key, index, "site"], "must be the name of one of the sites");
    });
  }
  listOf("sites").forEach((site, index) => {
    const token = valueAt(site, ["token"]);
    if (token === undefined || token !== valueAt(config, ["auth", "token"])) return;
    complain(["sites", index, "token"], "must not be auth.token, which opens all of the server");
  });
}
