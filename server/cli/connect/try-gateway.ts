import { plural } from "@/lib/util/format";
import { fetchReport } from "@/server/sources/apisix/gateways/fetch-report";
import { readReport } from "@/server/sources/apisix/gateways/read-report";
import { errorCode, messageOf } from "@/server/util/errors";
import type { Fault, Result } from "./outcome";

export async function tryGateway(
  url: string,
  prefix: string,
  signal: AbortSignal,
): Promise<Result> {
  let answered = false;
  try {
    const json = await fetchReport(url, signal);
    answered = true;
    const { targets } = readReport(json, prefix);
    return { detail: `is checking ${plural(targets.size, "upstream")}` };
  } catch (error) {
    return { fault: answered ? "invalid" : faultOf(error), detail: messageOf(error) };
  }
}

function faultOf(error: unknown): Fault {
  if (/CERT|SSL|TLS|^UNABLE_TO_VERIFY|^EPROTO$/.test(errorCode(error) ?? "")) return "TLS";
  const status = /HTTP (\d+)/.exec(messageOf(error))?.[1];
  if (status === undefined) return "unreachable";
  return status === "401" || status === "403" ? "credentials" : "invalid";
}
