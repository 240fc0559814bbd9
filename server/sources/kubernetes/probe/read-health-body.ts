const FAILED_CHECK = /^\[-\]([\w./:-]{1,100}) failed\b/gm;
const MAX_CHECKS = 50;

export interface HealthBody {
  /** It is what an API server sends with a 200, and not some proxy's page. */
  passed: boolean;
  failedChecks: string[];
  /** It has the closing line of a failure, so no failed check is missing from the list. */
  complete: boolean;
}

/** Kubernetes does not promise this format, so a body that is not understood claims nothing. */
export function readHealthBody(text = ""): HealthBody {
  const names = [...text.matchAll(FAILED_CHECK)].flatMap((match) => match.slice(1));
  const lastLine = text.trim().split("\n").at(-1) ?? "";
  return {
    passed: text.trim() === "ok" || /^\w+z check passed$/.test(lastLine),
    failedChecks: [...new Set(names)].slice(0, MAX_CHECKS),
    complete: /^\w+z check failed$/.test(lastLine),
  };
}
