// Starting, queueing, retrying and restoring.
import type { Page } from "@playwright/test";
import type { Schemas } from "../src/api/client";
import {
  api,
  button,
  expect,
  field,
  finished,
  inspect,
  jobOf,
  link,
  open,
  photograph,
  putFile,
  sandboxWith,
  save,
  saveJob,
  step,
  storedJob,
  test,
  trigger,
  type,
} from "./fixtures";

const rows = "{name: one, sql: SELECT 1 AS n}";
const runsOf = (job: string) => api<Schemas["RunPage"]>("GET", `/runs?job=${job}`);

/** Has every call to a route reach the server twice, as after a reply that was lost. */
const sendTwice = (page: Page, route: string) =>
  page.route(route, async (call) => {
    if (call.request().method() !== "POST") return call.continue();
    const response = await call.fetch();
    await call.fetch();
    await call.fulfill({ response });
  });

test("a double click starts one run and makes one token, as does a request that arrives twice", async ({ page }) => {
  await saveJob("twice", jobOf("twice", [rows]));
  await sendTwice(page, "**/trigger");
  await sendTwice(page, "**/tokens");
  await open(page, "/jobs/twice");
  await button(page, "Run now").click();
  await button(page, "Run").dblclick({ delay: 60 });
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  expect([(await runsOf("twice")).total, (await storedJob("twice")).queued]).toEqual([1, 0]);

  await link(page, "admin").click();
  await button(page, "New token").click();
  await type(page, "twice");
  await button(page, "Create").dblclick({ delay: 150 });
  await expect(field(page, "Token")).toHaveValue(/^millrace_/);
  expect((await api<Schemas["Token"][]>("GET", "/tokens")).filter(({ name }) => name === "twice")).toHaveLength(1);
});

test("a queued run is opened and cancelled", async ({ page }) => {
  await saveJob("parent", jobOf("parent", [rows]));
  await saveJob("child", `after: [parent]\n${jobOf("child", [rows])}`);
  await api("POST", "/jobs/child/trigger", { run_date: "2024-01-01" });
  await open(page, "/jobs/child");
  await button(page, "Run now").click();
  await button(page, "Run").click();
  await expect(page.getByText("Queued", { exact: true })).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await photograph(page, "run-queued");

  await link(field(page, "Main"), "Runs").click();
  const queue = field(page, "Queue of child");
  await expect(queue.getByRole("link")).toHaveCount(2);
  await inspect(page, "runs-queue");
  await button(queue, "Drop the queued run of 2024-01-01").click();
  await button(page, "Drop").click();
  await expect(queue.getByRole("link")).toHaveCount(1);
  await queue.getByRole("link").click();
  await button(page, "Cancel the run").click();
  await button(page, "Stop the run").click();
  await expect(page.getByText("Cancelled", { exact: true })).toBeVisible();
  expect((await storedJob("child")).queued).toBe(0);
});

test("a backfill's date turns green once its retry succeeds, and the failure is marked as mended", async ({ page }) => {
  await sandboxWith("dates", "other.csv", "id\n1\n");
  await saveJob("dated", jobOf("dated", ["{name: raw, read: {sandbox: 'dates/${run_date}.csv'}}"]));
  await api("POST", "/jobs/dated/backfill", { from: "2024-05-01", to: "2024-05-01" });
  await open(page, "/jobs/dated?tab=backfills");
  await page.getByRole("link", { name: "2024-05-01 failed" }).click();
  await putFile("dates", "2024-05-01.csv", "id\n1\n");
  await button(page, "Retry").click();
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  await page.goBack();
  await expect(page.getByText("Mended: run")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("link", { name: "2024-05-01 succeeded" })).toBeVisible();
  await expect(page.getByText("Failed", { exact: true })).toHaveCount(0);
  await link(page, "Overview").click();
  await expect(link(page.getByRole("row", { name: "dated" }), "Mended")).toBeVisible();
  await photograph(page, "overview-mended");
});

test("a retry after an edit offers the new version, and keeps the finished load", async ({ page }) => {
  const load = "{name: load, write: {from: one, connection: warehouse, table: retried, mode: append}}";
  await saveJob(
    "retried",
    jobOf("retried", [rows, load, "name: after\n    exec:\n      connection: warehouse\n      sql: CHECKPOIN"]),
  );
  const { id } = await finished(await trigger("retried"));
  await open(page, `/runs/${id}`);
  await link(page, "Edit the job").click();
  await field(page, "Statements").press("End");
  await type(page, "T");
  await save(page, "retried");
  await page.goBack();
  await button(page, "Retry").click();
  const dialog = page.getByRole("dialog");
  await expect(field(dialog, "Version").locator("option:checked")).toHaveText("Version 2, the latest");
  await photograph(page, "retry-form");
  await button(dialog, "Retry").click();
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  await expect(link(page, "Version 2")).toBeVisible();
  await expect(step(page, "load")).toContainText("Done by an earlier run");
});

test("a retry that would undo a later load, or that has a step in doubt, goes on only when told to", async ({
  page,
}) => {
  await sandboxWith("overtaken", "a.csv", "id\n1\n");
  const steps = [
    "{name: raw, read: {sandbox: overtaken/a.csv}}",
    "{name: enough, check: {from: raw, min_rows: 2}}",
    "{name: load, write: {from: raw, connection: warehouse, table: overtaken, mode: overwrite}}",
  ];
  await saveJob("overtaken", jobOf("overtaken", steps));
  const failed = await finished(await trigger("overtaken"));
  await putFile("overtaken", "a.csv", "id\n1\n2\n");
  await finished(await trigger("overtaken"));
  const dialog = page.getByRole("dialog");
  await open(page, `/runs/${failed.id}`);
  await button(page, "Retry").click();
  await expect(dialog).toContainText("has loaded overtaken");
  await expect(dialog).not.toContainText("--force");
  await button(dialog, "Retry").click();
  await expect(dialog).toContainText("Not retried");
  await photograph(page, "retry-overtaken");
  await field(dialog, "Do it all the same").check();
  await button(dialog, "Retry").click();
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  await expect(step(page, "load")).toContainText("2 rows");

  // Only a worker's death leaves a step in doubt, so the run is answered here.
  const json = { ...failed, steps: failed.steps?.map((each) => ({ ...each, in_doubt: each.name === "load" })) };
  await page.route(`**/api/v1/runs/${failed.id}`, (route) => route.fulfill({ json }));
  await page.goBack();
  await button(page, "Retry").click();
  await button(dialog, "Retry").click();
  await expect(dialog).toContainText("Choose what you found.");
  await field(dialog, "What you found").selectOption("repeat");
  const sent = page.waitForRequest("**/retry");
  await button(dialog, "Retry").click();
  expect((await sent).postDataJSON()).toMatchObject({ in_doubt: "repeat" });
});

test("a new name in the YAML renames the job with its runs and cursors, or makes a copy", async ({ page }) => {
  await sandboxWith("moved", "a.csv", "id\n1\n2\n");
  const steps = [
    "{name: raw, read: {sandbox: moved/*.csv, incremental: true}}",
    "{name: load, write: {from: raw, connection: warehouse, table: moved, mode: append}}",
  ];
  await saveJob("move", `${jobOf("move", steps)}schedule: {cron: 0 2 1 1 *}\n`);
  await api("POST", "/jobs/move/activate");
  await finished(await trigger("move"));
  await putFile("moved", "b.csv", "id\n3\n");
  await open(page, "/jobs/move/edit?view=yaml");
  await field(page, "Job file").press("ControlOrMeta+Home");
  await page.keyboard.press("End");
  await type(page, "d");
  await button(page, "Save and run").click();
  await button(page, "Rename").click();
  await expect(step(page, "load")).toContainText("1 row · ");
  expect((await runsOf("moved")).total).toBe(2);

  await link(page, "Edit the job").click();
  await field(page, "Job name").press("End");
  await type(page, "2");
  await page.keyboard.press("ControlOrMeta+s");
  await button(page, "Make a copy").click();
  await expect(page.getByRole("dialog")).toContainText("Give the copy another target");
  await photograph(page, "rename-form");
  await button(page, "Save a copy").click();
  await expect(page).toHaveURL(/moved2/);
  const { items } = await api<Schemas["JobPage"]>("GET", "/jobs?q=move");
  expect(items?.map(({ name, active }) => `${name} ${active}`)).toEqual(["moved true", "moved2 false"]);
});

test("restoring a version restores its files", async ({ page }) => {
  const source = jobOf("restored", ["{name: raw, read: {file: a.csv}}"]);
  for (const content of ["n\n11\n", "n\n22\n22\n"]) {
    await api("PUT", "/jobs/restored", {
      source,
      files: [{ name: "a.csv", object: await api("POST", "/uploads", content) }],
    });
  }
  await open(page, "/jobs/restored?tab=versions&version=1");
  await link(page, "Restore on the canvas").click();
  await button(page, "Preview").click();
  await expect(field(page, "Preview rows").getByRole("cell")).toHaveText(["11"]);
  await save(page, "restored", 3);
  expect((await finished(await trigger("restored"))).steps?.[0]?.rows).toBe(1);
});
