// The lists and a run, also on a phone.
import {
  expect,
  field,
  finished,
  inspect,
  jobOf,
  link,
  open,
  phone,
  photograph,
  putFile,
  sandboxWith,
  saveJob,
  test,
  trigger,
  typeInto,
} from "./fixtures";

test("the Columns menu closes on Escape and on a click elsewhere", async ({ page }) => {
  await open(page, "/jobs");
  const choice = field(page, "Saved by");
  await page.getByText("Columns").click();
  await page.locator(".menu").getByText("Saved by").click();
  await expect(choice).toBeChecked();
  await expect(choice).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(choice).toBeHidden();
  await page.keyboard.press("Enter");
  await expect(choice).toBeVisible();
  await page.getByRole("heading", { name: "Jobs" }).click();
  await expect(choice).toBeHidden();
});

test("a search finds two words from different fields", async ({ page }) => {
  await saveJob("ledger", `description: Nightly totals\n${jobOf("ledger", ["{name: one, sql: SELECT 1 AS n}"])}`);
  await finished(await trigger("ledger"));
  await open(page, "/jobs");
  await typeInto(page, "Search jobs", "total ledg");
  await expect(page.locator("tbody td:first-child")).toHaveText(["ledger"]);
  await link(page, "Runs").click();
  await typeInto(page, "Search runs", "ledg succ");
  await expect(field(page, "Runs").locator("tbody td:first-child")).toHaveText(["ledger"]);
});

test("the sample of the last of 30 files is in view", async ({ page }) => {
  await sandboxWith("many", "f10.csv", "id\n10\n");
  await Promise.all(Array.from({ length: 29 }, (_, at) => putFile("many", `f${at + 11}.csv`, `id\nrow${at + 11}\n`)));
  await open(page, "/sandboxes/many");
  await page.getByRole("link", { name: "f39.csv" }).first().click();
  await expect(page.getByRole("cell", { name: "row39" })).toBeInViewport();
  await photograph(page, "sandbox-many");
});

test("a run that failed on bad rows says so, and it and the lists fit a phone", async ({ page }) => {
  await sandboxWith("ragged", "a.csv", `id,n\n${"1,2\n".repeat(20)}1,2,3\n1,2,3\n`);
  await saveJob("ragged", jobOf("ragged", ["{name: raw, read: {sandbox: ragged/a.csv, max_rejects: 1}}"]));
  const { id } = await finished(await trigger("ragged"));
  await page.setViewportSize(phone);
  await open(page, `/runs/${id}?tab=rejects`);
  await expect(page.getByText("Bad rows stopped the run")).toBeVisible();

  /** What reaches beyond the screen's edge, or is cut short. */
  const hidden = () =>
    page
      .locator("main :is(td, h1, h2, dd, .button, .tabs a, .notice, .figure), .nav-item")
      .evaluateAll((elements) =>
        elements
          .filter(
            (each) =>
              each.getBoundingClientRect().right > innerWidth ||
              (each.matches("td") && each.scrollWidth > each.clientWidth + 1),
          )
          .map((each) => each.textContent),
      );
  expect(await hidden()).toEqual([]);
  await link(page, "Steps").click();
  await inspect(page, "phone-run");
  expect(await hidden()).toEqual([]);
  for (const name of ["Overview", "Jobs", "Runs", "Sandboxes", "Connections", "Workers", "Users"]) {
    await link(field(page, "Main"), name).click();
    await page.getByRole("heading", { name, level: 1 }).waitFor();
    await page.locator("td").first().waitFor();
    await photograph(page, `phone-${name}`);
    expect(await hidden(), name).toEqual([]);
  }
});
