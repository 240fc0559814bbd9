import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";

export async function seriousFindings(page: Page) {
  const { violations } = await new AxeBuilder({ page })
    // There are no frames, so axe need not open a second page to join their results.
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => ({ id, html, failureSummary })),
    );
}
