import { expect, type Page } from "@playwright/test";
import { seriousFindings } from "./serious-findings";

/** Once the page has loaded, axe finds nothing serious in either theme. */
export async function expectAccessible(page: Page) {
  await expect(page.getByRole("status", { name: /^Loading/ })).toHaveCount(0);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    expect.soft(await seriousFindings(page), `${page.url()}, ${colorScheme}`).toEqual([]);
  }
}
