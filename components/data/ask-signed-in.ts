import { appPath } from "./address/paths";

const TIMEOUT_MS = 5000;

/** `unknown` when neither the server nor a proxy before it has said. */
export type SignInState = "signed in" | "signed out" | "unknown";

/** A refused websocket tells a page nothing of why, so this asks over HTTP. */
export async function askSignedIn(signal?: AbortSignal): Promise<SignInState> {
  const token = new URLSearchParams(window.location.search).get("token");
  const headers = token ? { authorization: `Bearer ${encodeURIComponent(token)}` } : undefined;
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(appPath("/api/v1/session"), {
    headers,
    // A proxy redirects to its identity provider, and following that would look like no answer.
    redirect: "manual",
    cache: "no-store",
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch(() => undefined);
  if (!response) return "unknown";
  if (response.ok) return "signed in";
  const isRefused = response.type === "opaqueredirect" || [401, 403].includes(response.status);
  return isRefused ? "signed out" : "unknown";
}
