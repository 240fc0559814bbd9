import { expect, open, region, test } from "./fixtures";
import { seriousFindings } from "./serious-findings";

test("a lab recording is marked as one, cannot be changed, and presents what it tells of", async ({
  page,
}) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await open(page, "/incidents");
  await region(page, "Incidents").getByRole("link", { name: "The silent watch" }).click();
  await expect(region(page, "Replay")).toContainText("Lab recording: The silent watch");
  await expect(region(page, "Details").getByText("Lab recording", { exact: true })).toBeVisible();
  await expect(page.getByRole("button", { name: /Delete|Add a note/ })).toHaveCount(0);

  await page.getByRole("button", { name: "Present" }).click();
  const presentation = page.getByRole("main", { name: "Presentation" });
  await expect(presentation.getByText("Lab recording", { exact: true })).toBeVisible();
  const heading = region(page, "Step").getByRole("heading");
  await expect(heading).toHaveText("The silent watch");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await expect(heading).toContainText("Delete");
  await expect(region(page, "At this moment")).toContainText("It was deleted");
  expect(await seriousFindings(page)).toEqual([]);

  // The longest note of all fits a projector.
  await page.goto("/incidents?incident=lab-false-offline&present=99");
  await expect(heading).toHaveText("Counted in this run");
  const hidden = () => region(page, "Step").evaluate((e) => e.scrollHeight - e.clientHeight);
  await expect.poll(hidden).toBe(0);
});
