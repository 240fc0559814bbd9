import { setNonce } from "get-nonce";
import { config } from "zod";

/** Keeps the libraries that we use within the Content-Security-Policy. */
export function obeyCsp(): void {
  // Zod would try `new Function`, which is reported even though it catches the refusal.
  config({ jitless: true });
  // A Radix dialog adds a style element to lock the scrolling behind it.
  setNonce(document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce ?? "");
}
