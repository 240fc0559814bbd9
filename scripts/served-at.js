/**
 * The server's address, if this line of its log is the one that gives it.
 * @param {string} line
 */
export function servedAt(line) {
  return /"msg":"Watchglass is at (http:[^"]+)"/.exec(line)?.[1];
}
