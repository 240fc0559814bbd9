const HIDDEN = "[redacted]";
const SECRET_NAME = String.raw`(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|signature|\bsig|(?:api|access|private|secret|account)[_-]?key)`;
const VALUE = String.raw`(?:\\?"[^"]*"?|'[^']*'?|[^\s&,;"']+)`;

/** Each keeps its first group, which says what was there. */
const SHAPES = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*-----|$)/g,
  /(:\/\/)[^\s/]+(?=@)/g,
  /(\bauthorization\\?"?\s?[:=]\s?\\?"?(?:\w+ )?|\bbearer (?!token\b))[\w.~+/=-]{8,}/gi,
  new RegExp(String.raw`(${SECRET_NAME}(?:\\?["']\s?:\s?|\s?=\s?))${VALUE}`, "gi"),
  // In prose, "failed to get token: connection refused" has no secret after its colon.
  new RegExp(
    String.raw`((?:pass(?:word|wd|phrase)|pwd): ?|${SECRET_NAME}: ?(?=["']|[^\s\d]{0,64}\d))${VALUE}`,
    "gi",
  ),
  new RegExp(String.raw`(--[\w-]{0,32}${SECRET_NAME} )${VALUE}`, "gi"),
  // JSON Web Tokens, and the keys of AWS, GitHub, GitLab, Slack, Google, Stripe and Vault.
  /()\b(?:eyJ[\w.-]{16,}|A[KS]IA[A-Z\d]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|[sr]k_(?:live|test)_|hvs\.)[\w-]{10,})/g,
  // Base64 of 24 bytes or more. Names, UIDs and digests have no capitals, and reasons no digits.
  /()(?<![A-Za-z\d+])(?=[a-z\d+]*[A-Z])(?=[A-Z\d+]*[a-z])(?=[A-Za-z+]*\d)[A-Za-z\d+]{32,}[A-Za-z\d+/]*=*/g,
];

/** Hides the usual shapes of secret in free text. A bare word cannot be told from any other. */
export function redactSecrets(text: string): string {
  return SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${HIDDEN}`), text);
}
