// What is typed arrives as it was typed, and no key acts on anything but the field that has the focus.
import type { Schemas } from "../src/api/client";
import {
  api,
  button,
  expect,
  field,
  finished,
  jobOf,
  link,
  open,
  openJob,
  photograph,
  sandboxWith,
  save,
  saveJob,
  serve,
  step,
  test,
  trigger,
  type,
  typeInto,
} from "./fixtures";

const rows = "{name: source, sql: SELECT 1 AS id}";
const load = "{name: load, write: {from: source, connection: warehouse, table: t, mode: append}}";

test("Enter breaks a line of SQL, and takes a completion only once it is chosen", async ({ page }) => {
  await sandboxWith("typed", "a.csv", "name,team,skills\nAsha,Data,Go\n");
  await openJob(
    page,
    "typed",
    ["{name: source, read: {sandbox: typed/a.csv}}", "name: query\n    sql: SELECT * FROM source"],
    "query",
  );
  await expect(step(page, "query")).toContainText("3 columns");
  await field(page, "Spark SQL").press("Home");
  await page.keyboard.press("ControlOrMeta+a");
  await type(page, "SELECT name, team\nFROM source s\nWHERE sk", 200);
  const offer = page.getByRole("option", { name: /^skills/ });
  await expect(offer).toBeVisible();
  await expect(async () => {
    await page.keyboard.press("ArrowDown"); // keys are ignored for a moment after the list opens
    await expect(offer).toHaveAttribute("aria-selected", "true", { timeout: 500 });
  }).toPass();
  await type(page, "\n > ''");
  expect(await save(page, "typed")).toContain("SELECT name, team\n      FROM source s\n      WHERE skills > ''\n");
});

test("Ctrl+S saves the text that is being typed in a list, a body or a name", async ({ page }) => {
  const feed = "name: feed\n    read:\n      http:\n        url: http://127.0.0.1:1/";
  await openJob(page, "unsaved", [feed, rows, "{name: sound, check: {from: source, min_rows: 1}}"], "sound");
  await typeInto(page, "Not null", "id");
  expect(await save(page, "unsaved")).toContain("not_null: [id]");
  await expect(field(page, "Not null")).toBeFocused();
  await step(page, "feed").click();
  await typeInto(page, "Body", "a: 1");
  expect(await save(page, "unsaved", 3)).toContain("body:\n          a: 1");
  await field(page, "Step name").press("End");
  await type(page, "s");
  expect(await save(page, "unsaved", 4)).toContain("name: feeds");

  await test.step("a name that cannot be used stays in its field, and nothing is saved without it", async () => {
    await type(page, "!");
    await page.keyboard.press("ControlOrMeta+s");
    await expect(page.getByText("Not saved. “feeds!” cannot be used.")).toBeVisible();
    await expect(field(page, "Step name")).toHaveValue("feeds!");
    await page.keyboard.press("Backspace");
    await button(page, "Add to Query").click();
    await button(page, "Add to Query").click();
    await field(page, "Name of name_2").selectText();
    await type(page, "name");
    await button(page, "Save").click();
    await expect(page.getByText("Not saved. “name” cannot be used. Another entry has this name.")).toBeVisible();
    await expect(field(page, "Name of name_2")).toHaveAttribute("aria-invalid", "true");
  });
});

test("Backspace deletes a step only while that has the focus", async ({ page }) => {
  await openJob(page, "kept", [rows], "source");
  await button(page, "SQL query").click();
  await page.keyboard.press("Backspace");
  for (const elsewhere of [page.getByText("Unsaved changes"), button(page, "Zoom out"), field(page, "Find a step")]) {
    await elsewhere.click();
    await page.keyboard.press("Backspace");
    await page.keyboard.press("Delete");
  }
  await expect(field(page, "Step name")).toHaveValue("query");
  await step(page, "query").click();
  await page.keyboard.press("Backspace");
  await expect(step(page, "query")).toHaveCount(0);
});

test("Ctrl+Z undoes the field that has the focus, and no other", async ({ page }) => {
  await openJob(page, "undone", [rows], "source");
  const [label, sql] = [field(page, "Label"), field(page, "Spark SQL")];
  const undoIn = (name: string) => field(page, name).press("ControlOrMeta+z");
  await typeInto(page, "Label", "A");
  await sql.press("End");
  await type(page, "s");
  for (const untouched of ["Step name", "Find a step"]) await undoIn(untouched);
  await expect(label).toHaveValue("A");
  await undoIn("Label");
  await undoIn("Label");
  await expect(label).toHaveValue("");
  await expect(sql).toHaveText("SELECT 1 AS ids");
  await label.press("ControlOrMeta+Shift+z");
  await undoIn("Spark SQL");
  await undoIn("Spark SQL");
  await expect(sql).toHaveText("SELECT 1 AS id");
  await expect(label).toHaveValue("A");
});

test("space around a name is dropped, and space within a label or a delimiter is kept", async ({ page }) => {
  await sandboxWith("spaced", "a.csv", "id x\n1 2\n");
  await openJob(page, "spaced", ["{name: source, read: {sandbox: spaced/a.csv}}", load], "load");
  await field(page, "Table").press("End");
  await type(page, "s ");
  await typeInto(page, "Label", "A b ");
  await page.getByText("Layout and safeguards").click();
  await typeInto(page, "Order by", " id \n");
  await step(page, "source").click();
  await page.getByText("How to read it").click();
  await typeInto(page, "Delimiter", " ");
  const saved = await save(page, "spaced");
  for (const part of ["table: ts,", "label: A b,", "order_by: [id]", "delimiter: ' '"]) expect(saved).toContain(part);
});

test("a secret keeps its line breaks", async ({ page }) => {
  const bodies: string[] = [];
  const server = await serve(async (request, response) => {
    bodies.push((await request.toArray()).join(""));
    response.setHeader("Content-Type", "application/json").end('[{"id": 1}]');
  });
  await open(page, "/secrets");
  await button(page, "New secret").click();
  await type(page, "pem\tBEGIN\nkey1");
  await page.keyboard.insertText("\nEND");
  await photograph(page, "secret-form");
  await button(page, "Save").click();
  await expect(page.getByText("${secrets.pem}")).toBeVisible();
  await saveJob(
    "lines",
    jobOf("lines", [`{name: feed, read: {http: {url: "${server.url}", body: {pem: "\${secrets.pem}"}}}}`]),
  );
  await finished(await trigger("lines"));
  expect(JSON.parse(bodies[0] ?? "")).toEqual({ pem: "BEGIN\nkey1\nEND" });
  server.close();
});

test("a key that is typed into the API form is stored as a secret, which the form then offers", async ({ page }) => {
  const calls: (string | string[] | undefined)[][] = [];
  const server = await serve(({ url, headers }, response) => {
    calls.push([url, headers.authorization, headers["x-api-key"]]);
    response.setHeader("Content-Type", "application/json").end('[{"id": 1}]');
  });
  const sent: string[] = [];
  page.on("request", (request) => request.url().includes("/secrets/") || sent.push(request.postData() ?? ""));
  await openJob(page, "keyed", [`name: feed\n    read:\n      http:\n        url: ${server.url}/`], "feed");
  await field(page, "URL").press("End");
  await type(page, "?apikey=K3y1");
  await button(page, "Add to Headers").click();
  await field(page, "Name of name").selectText();
  await type(page, "X-Api-Key\tK3y2");
  await page.getByText("Authentication").click();
  await field(page, "Type").first().selectOption("bearer");
  await typeInto(page, "Token", "K3y3");
  const saved = await save(page, "keyed");
  expect(saved + sent.join("")).not.toContain("K3y");
  await photograph(page, "canvas-secret");

  const stored = (await api<Schemas["Secret"][]>("GET", "/secrets")).filter(({ name }) => name.startsWith("keyed_"));
  expect(stored).toHaveLength(3);
  await expect(page.locator(`datalist option[value="\${secrets.${stored[0]?.name}}"]`)).toHaveCount(2);
  await finished(await trigger("keyed"));
  expect(calls).toEqual([["/?apikey=K3y1", "Bearer K3y3", "K3y2"]]);
  server.close();
});

test("a space in a port is dropped, and a port that is no number is marked", async ({ page }) => {
  await open(page, "/connections");
  await button(page, "New connection").click();
  await type(page, "port\t127.0.0.1 \t9 0");
  await expect(field(page, "Port")).toHaveAccessibleDescription("A port is a number up to 65535.");
  await expect(button(page.getByRole("dialog"), "Test")).toBeDisabled();
  await field(page, "Port").selectText();
  await type(page, "1 \n");
  await expect(page.getByText("clickhouse://127.0.0.1:1", { exact: true })).toBeVisible();

  await test.step("a new connection or secret does not replace its namesake", async () => {
    await button(page, "New connection").click();
    await type(page, "PORT\tx\n");
    await expect(page.getByRole("alert")).toContainText("PORT exists already");
    await expect(field(page, "Name")).toHaveAttribute("aria-invalid", "true");
    await photograph(page, "connection-taken");
    await button(page, "Cancel").click();
    await link(page, "Secrets").click();
    await button(page, "New secret").click();
    await api("PUT", "/secrets/taken", { value: "a colleague's" });
    await type(page, "taken\tx");
    await button(page, "Save").click();
    await expect(page.getByRole("alert")).toContainText("taken exists already");
  });
});
