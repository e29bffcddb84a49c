// The forms keep a job sound, and tell the truth about it.
import {
  api,
  button,
  expect,
  field,
  inspect,
  jobOf,
  openJob,
  photograph,
  sandboxWith,
  save,
  serve,
  setting,
  step,
  storedJob,
  test,
  type,
  typeInto,
} from "./fixtures";

const rows = "{name: source, sql: SELECT 1 AS id}";
const load = "{name: load, write: {from: source, connection: warehouse, table: checked, mode: append}}";
const order = (source: string) => [...source.matchAll(/- \{?name: (\w+)/g)].map((match) => match[1]);

test("a check that is added after the writer holds the load back", async ({ page }) => {
  await openJob(page, "late", [rows, load], "load");
  await button(page, "Check").click();
  await expect(field(page, "Rows from")).toHaveValue("source");
  await button(page, "Run later").click();
  await expect(field(page, "Inspector")).toContainText(
    "It runs after load, so rows that fail it are published already.",
  );
  await button(page, "Undo").click();
  await field(page, "Min rows").selectText();
  await type(page, "2");
  await button(page, "Activate").click();
  await expect(page.getByRole("alert")).toContainText("Step checked failed");
  await expect(step(page, "load")).not.toContainText("1 row");
  expect(order((await storedJob("late")).source)).toEqual(["source", "checked", "load"]);
});

test("a link leaves a read after the statements that it waits for", async ({ page }) => {
  const steps = [
    rows,
    load,
    "{name: prepare, exec: {connection: warehouse, sql: CHECKPOINT}}",
    "{name: fresh, read: {connection: warehouse, table: fresh}}",
  ];
  await openJob(page, "waiting", steps, "load");
  await step(page, "fresh").locator(".source").dragTo(step(page, "load").locator(".target"));
  await expect(field(page, "Rows from")).toHaveValue("fresh");
  expect(order(await save(page, "waiting"))).toEqual(["source", "prepare", "fresh", "load"]);
});

test("SQL after an API is called unchecked, and once its preview has failed it is saved only on purpose", async ({
  page,
}) => {
  const server = await serve((_, response) =>
    response.setHeader("Content-Type", "application/json").end('[{"id": 1}]'),
  );
  await openJob(page, "unchecked", [
    `{name: feed, read: {http: {url: "${server.url}"}}}`,
    "{name: query, sql: SELECT nope FROM feed}",
  ]);
  const showProblems = () => page.getByRole("link", { name: "Problems" }).click();
  await showProblems();
  await expect(field(page, "Problems")).toContainText("query: Not checked");
  await button(page, "Preview").click();
  await expect(field(page, "Preview rows")).toContainText("nope");
  await typeInto(page, "Description", "x");
  await showProblems();
  await expect(field(page, "Problems")).toContainText(/query: The preview failed.*nope/);
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toContainText("nope");
  await inspect(page, "save-with-error");
  expect((await storedJob("unchecked")).version).toBe(1);
  await button(page, "Save anyway").click();
  await expect(page.getByText("Version 2", { exact: true })).toBeVisible();
  server.close();
});

test("a job whose SQL names no column of its file is not saved", async ({ page }) => {
  await sandboxWith("wrong", "a.csv", "id\n1\n");
  await openJob(
    page,
    "wrong",
    ["{name: source, read: {sandbox: wrong/a.csv}}", "{name: query, sql: SELECT id FROM source}"],
    "query",
  );
  await expect(step(page, "query")).toContainText("1 column");
  await field(page, "Spark SQL").press("End");
  await type(page, " WHERE z");
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.getByRole("dialog", { name: "Not saved" })).toContainText("Step query");
  await button(page, "Cancel").click();
  expect((await storedJob("wrong")).version).toBe(1);
});

test("a form marks the field that is wrong, in its own words", async ({ page }) => {
  await openJob(page, "marked", [rows, load.replace("warehouse", "nowhere")], "load");
  await expect(field(page, "Connection")).toHaveAccessibleDescription(
    /^unknown connection "nowhere"; add it under Connections/,
  );
  await field(page, "Table").clear();
  await field(page, "Mode").selectOption("upsert");
  await expect(field(page, "Table")).toHaveAccessibleDescription("Fill in “Table”.");
  await expect(field(page, "Key")).toHaveAttribute("aria-invalid", "true");
  await page.getByRole("link", { name: "Problems" }).click();
  await expect(field(page, "Problems").getByRole("button")).toHaveText([/Fill in “Table”/, /Fill in “Key”/]);
  await photograph(page, "canvas-marked");

  await typeInto(page, "Table", "t");
  await typeInto(page, "Key", "id\n");
  await button(page, "Settings").click();
  await field(page, "Schedule").selectOption("Daily at 02:00");
  await field(page, "Cron").selectText();
  await type(page, "0 25 * * *");
  await expect(field(page, "Cron")).toHaveAttribute("aria-invalid", "true");
  await expect(field(page, "Schedule").locator("option:checked")).toHaveText("Custom");
  await expect(page.locator("main")).not.toContainText(/`|millrace /);
});

test("a mistake in the YAML is told once, in plain words, and a click goes to its line", async ({ page }) => {
  await openJob(page, "mistyped", [rows, load]);
  await button(page, "YAML").click();
  await field(page, "Job file").press("ControlOrMeta+Home");
  await page.keyboard.press("End");
  await type(page, "\nretries 2");
  await page.keyboard.press("ControlOrMeta+End");
  await button(page, "Canvas").click();
  const told = page.getByText("this line is not `key: value`");
  await expect(told).toHaveCount(1);
  await button(page, "Open the YAML").click();
  await page.keyboard.press("ControlOrMeta+End");
  await page.getByRole("link", { name: "Problems" }).click();
  await expect(told).toHaveCount(1);
  await told.click();
  await expect(page.locator(".cm-focused .cm-activeLine")).toHaveText("retries 2");
  await photograph(page, "yaml-error");

  const said = {
    "steps: 3": "`steps` takes a list",
    "steps: []": "A job needs at least one step.",
    "steps: [{name: a, exec: {connection: warehouse, sql: ''}}]": "Fill in “Statements”.",
  };
  for (const [steps, problem] of Object.entries(said)) {
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.insertText(`name: mistyped\n${steps}`);
    await expect(field(page, "Problems")).toContainText(problem);
  }
});

test("switching a source, a mode or a kind of authentication takes its keys along", async ({ page }) => {
  const http =
    "{url: 'http://127.0.0.1:1/', auth: {type: api_key, key: '${secrets.k}', header: X}, paginate: {type: cursor, cursor: c}}";
  const steps = [
    "{name: source, read: {sandbox: none/a.csv, delimiter: ';', incremental: true}}",
    `{name: feed, read: {http: ${http}}}`,
    "{name: load, write: {from: source, connection: warehouse, table: t, mode: upsert, key: id, latest_by: day}}",
  ];
  await openJob(page, "switched", steps, "source");
  await field(page, "Source").selectOption("Database table");
  await field(page, "Connection").selectOption("warehouse");
  await typeInto(page, "Table", "t");
  await step(page, "feed").click();
  await field(page, "Type").first().selectOption("basic");
  await typeInto(page, "Username", "u");
  await field(page, "Type").last().selectOption("link_header");
  await step(page, "load").click();
  await field(page, "Mode").selectOption("append");
  expect(await save(page, "switched")).toBe(
    jobOf("switched", [
      "{name: source, read: {connection: warehouse, table: t}}",
      "{name: feed, read: {http: {url: 'http://127.0.0.1:1/', auth: {type: basic, username: u}, paginate: {type: link_header}}}}",
      "{name: load, write: {from: source, connection: warehouse, table: t, mode: append}}",
    ]),
  );
});

test("a write that replaces rows in ClickHouse is asked about its views", async ({ page }) => {
  await api("PUT", "/connections/viewed", { url: setting("MILLRACE_TEST_CLICKHOUSE") });
  await openJob(page, "viewed", [rows, load.replace("warehouse", "viewed")], "load");
  const choice = field(page, "If the table feeds materialized views");
  await page.getByText("Layout and safeguards").click();
  await expect(choice).toHaveCount(0);
  await field(page, "Mode").selectOption("overwrite");
  await choice.selectOption("allow");
  expect(await save(page, "viewed")).toContain("mode: overwrite, stale_views: allow}");
});

test("the nightly loads have their forms", async ({ page }) => {
  const server = await serve((_, response) => response.end('[{"n": 1}]'));
  const steps = [
    "{name: source, sql: 'SELECT 1 AS id, :run_date AS day'}",
    `{name: feed, read: {http: {url: '${server.url}/\${row.id}', for_each: source}}}`,
    "{name: few, check: {from: feed, min_rows: 2}}",
    "{name: load, write: {from: source, connection: warehouse, table: nightly, mode: append}}",
    "{name: mirror, copy: {from: warehouse, tables: [nightly], to: warehouse, prefix: copied_}}",
  ];
  await openJob(page, "every_load", steps, "feed");
  await expect(field(page, "For each row of")).toHaveValue("source");
  await field(page, "Keep").fill("id");
  await page.keyboard.press("Enter");
  await photograph(page, "form-for-each");
  await step(page, "few").dispatchEvent("click");
  await field(page, "If a rule is broken").selectOption("warn");
  await photograph(page, "form-check");
  await step(page, "load").dispatchEvent("click");
  await field(page, "Mode").selectOption("scd2");
  await field(page, "Changed at").fill("day");
  await photograph(page, "form-scd2");
  await field(page, "Mode").selectOption("replace_where");
  await field(page, "Where").fill("id IN (:name)");
  await photograph(page, "form-replace-where");
  await step(page, "mirror").dispatchEvent("click");
  await expect(field(page, "From")).toHaveValue("warehouse");
  await photograph(page, "form-copy");
  await button(page, "Write one file").click();
  await field(page, "File").fill("a.csv");
  await expect(field(page, "Delimiter")).toBeVisible();
  await photograph(page, "form-file");
  await button(page, "Delete the step").click();
  await button(page, "Run a program").click();
  await expect(field(page, "Command")).toHaveAccessibleDescription("Fill in “Command”.");
  await photograph(page, "form-command");
  await button(page, "Delete the step").click();
  await button(page, "Add to Parameters").click();
  await button(page, "Make name a list").click();
  await typeInto(page, "Value of name", "1\n2\n");
  await photograph(page, "form-list");
  const edited = jobOf("every_load", steps)
    .replace("steps:", "params:\n  name: [1, 2]\nsteps:")
    .replace("for_each: source", "for_each: source, keep: [id]")
    .replace("min_rows: 2", "min_rows: 2, severity: warn")
    .replace("append", "replace_where, where: id IN (:name)");
  expect(await save(page, "every_load")).toBe(edited);

  await button(page, "Activate").click();
  await expect(page.getByRole("row", { name: /copied_nightly/ })).toContainText("created");
  await expect(page.getByRole("status").filter({ hasText: "min_rows" })).toBeVisible();
  await photograph(page, "run-tables");
  await button(page, "Reload nightly").click();
  await button(page, "Reload the table").click();
  await expect(page.getByText("Only the tables")).toBeVisible();
  server.close();
});

test("the SQL field is widened by its button, by dragging and by the keyboard", async ({ page }) => {
  await openJob(page, "widened", [rows], "source");
  const width = async () => (await field(page, "Spark SQL").boundingBox())?.width ?? 0;
  const usual = await width();
  await button(page, "Widen the form").click();
  const wide = await width();
  expect(wide).toBeGreaterThan(2 * usual);
  await photograph(page, "canvas-wide");
  await field(page, "Width of the form").press("ArrowLeft");
  expect(await width()).toBeGreaterThan(wide);
  await field(page, "Width of the form").dragTo(button(page, "Undo"), { force: true });
  await page.reload();
  expect(await width()).toBeLessThan(wide);
});
