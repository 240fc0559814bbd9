import { useShownState } from "@/components/data/stream/use-stream";
import { Detail, Fact, Facts, Part } from "@/components/ui/detail";
import { Notice } from "@/components/ui/notice";
import { membersOf } from "@/lib/kinds/etcd-member/member";
import { assessEtcd, isHeard, LEADER_WINDOW_MS } from "@/lib/kinds/etcd/assess";
import type { Etcd } from "@/lib/kinds/etcd/etcd";
import { formatBytes } from "@/lib/kinds/etcd/space";
import type { WholeBrief } from "@/lib/protocol/page/questions";
import { capitalise, formatAge, formatList, formatNumber } from "@/lib/util/format";
import { memberPieces, Pieces } from "./control-plane";
import { Certificates, Problems, Watches } from "./lists";

export function EtcdDetail({ etcd, whole }: { etcd: Etcd; whole: WholeBrief }) {
  const state = useShownState();
  const { name, backs, watches } = etcd;
  const { reading, reason } = assessEtcd(etcd);
  const members = memberPieces(etcd, state);
  return (
    <Detail
      title={name}
      subtitle={backs.length > 0 ? `The etcd of ${formatList(backs)}` : "An etcd cluster"}
      reading={whole.reading}
      list={{ view: "clusters" }}
      closable
    >
      <Part>
        <Notice tone={reading.tone}>{capitalise(reason)}</Notice>
        {isHeard(etcd) && <Figures etcd={etcd} />}
      </Part>
      {members.length > 0 && (
        <Part title="Members">
          <Pieces pieces={members} />
        </Part>
      )}
      <Problems groups={whole.groups} />
      <Certificates picks={({ source = "" }) => source === name || watches.includes(source)} />
      <Watches picks={({ id }) => watches.includes(id)}>None. Only its health is checked.</Watches>
    </Detail>
  );
}

function Figures({ etcd: { name, term, leaderChanges, database } }: { etcd: Etcd }) {
  const members = membersOf(useShownState().etcdMembers, name);
  const versions = [...new Set(members.flatMap(({ version }) => version ?? []))].sort();
  const bytes = (count?: number) => (count === undefined ? "Not known" : formatBytes(count));
  return (
    <Facts>
      <Fact name="Version">{formatList(versions) || "Not known"}</Fact>
      <Fact name="Term">{term === undefined ? "Not known" : formatNumber(term)}</Fact>
      <Fact name={`New leaders in ${formatAge(LEADER_WINDOW_MS)}`}>{leaderChanges.length}</Fact>
      <Fact name="Largest database">{bytes(database?.size)}</Fact>
      <Fact name="In use">{bytes(database?.inUse)}</Fact>
      <Fact name="Quota">{bytes(database?.quota)}</Fact>
    </Facts>
  );
}
