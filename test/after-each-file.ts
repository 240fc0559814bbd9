import { afterAll, vi } from "vitest";

// Test files share a process, so each leaves it as it was.
afterAll(() => {
  // First, since a spy on a fake timer would put the fake one back.
  vi.restoreAllMocks();
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
