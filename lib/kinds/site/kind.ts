import type { Kind } from "@/lib/model/kind";
import { uncapitalise } from "@/lib/util/format";
import { redactSlowdown } from "../run/run";
import { nodeCards, picksNode } from "../upstream/upstream";
import { assessSite, readSite, siteAlerts, sitePlace } from "./assess";
import { siteEvents, siteRow, type Site } from "./site";

const HAPPENED = {
  observed: "is observed",
  awaited: "is waiting for an agent",
  unobserved: "has no agent",
};

export const siteKind: Kind<Site, typeof siteEvents> = {
  nouns: ["site", "sites"],
  counted: true,
  row: siteRow,
  keyOf: ({ name }) => name,
  belongsTo: ({ name }) => ({ labels: { site: name } }),
  events: siteEvents,
  apply: {
    "site.status": ({ seq, at, type, ...report }, { sites }) => {
      const before = sites.get(report.name);
      const isSame = before?.status === report.status && !before.stretch === !report.stretch;
      sites.set(report.name, {
        ...report,
        since: isSame ? before.since : at,
        strip: before?.strip,
      });
    },
    "site.removed": ({ name }, { sites }) => sites.delete(name),
  },
  elapse: undefined,
  unobserved: ({ name, strip }, since) => ({ name, status: "awaited", agents: [], since, strip }),
  assess: assessSite,
  lanes: { kind: "sites", title: "Sites" },
  strip: ({ strip = [] }) => strip,
  describe: {
    "site.status": (event) => {
      const { name, status, stretch } = event;
      const { reading, reason: detail } = readSite(event);
      const happened = stretch ? `is ${uncapitalise(reading.label)}` : HAPPENED[status];
      const about = { subject: `site ${name}`, lane: name, place: sitePlace(name) };
      return { ...about, mark: reading.tone, happened, detail };
    },
    "site.removed": ({ name }) => ({
      mark: "deleted",
      subject: `site ${name}`,
      happened: "was removed",
      lane: name,
    }),
  },
  alerts: siteAlerts,
  gauges: [
    {
      name: "site_agents",
      help: "The agents that are connected for a site.",
      read: ({ name: site, agents }) => [[{ site }, agents.length]],
    },
  ],
  cards: nodeCards,
  isOnCard: ({ name }, card) =>
    [...card.state.upstreams.values()].some(
      (upstream) =>
        upstream.site === name &&
        upstream.addresses.some((address) => picksNode(upstream, address, card)),
    ),
  // An agent is named after its machine.
  forCard: (site) => ({
    ...site,
    agents: site.agents.map((_, index) => `agent ${index + 1}`),
    stretch: redactSlowdown(site.stretch),
  }),
};
