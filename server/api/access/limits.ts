export const LIMITS = {
  connections: 4000,
  sockets: 1000,
  agentsOfSite: 100,
  /** Wrong tokens from one address in a window, at the sign-in page and as a bearer together. */
  attempts: 10,
  attemptWindowMs: 60_000,
  signIns: 1000,
  signInsOfUser: 50,
  /** From leaving for the identity provider to coming back. */
  signInAttemptMs: 15 * 60_000,
  embedTokens: 1000,
};
