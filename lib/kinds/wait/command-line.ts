import { splitKey } from "./split-key";

/** The same wait for a POSIX shell. `target` is the watch's, which starts with its resource. */
export function commandLine(wait: { target: string; key: string; goal: string; timeout: string }) {
  const [resource = ""] = wait.target.split(/[ /]/, 1);
  const { namespace, name } = splitKey(wait.key);
  const scope = namespace === undefined ? [] : ["-n", namespace];
  const words = [`${resource}/${name}`, ...scope, "--for", wait.goal, "--timeout", wait.timeout];
  return `watchglass wait ${words.map(quote).join(" ")}`;
}

/** A terminal acts on a pasted control character even inside quotes. */
function quote(word: string): string {
  if (/^[\w-][\w./:=-]*$/.test(word)) return word;
  return `'${word.replace(/\p{Cc}/gu, " ").replaceAll("'", String.raw`'\''`)}'`;
}
