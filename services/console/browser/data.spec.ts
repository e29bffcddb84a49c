// Files, connections and secrets are changed only knowingly.
import {
  api,
  button,
  downloaded,
  expect,
  field,
  inspect,
  jobOf,
  link,
  open,
  putFile,
  sandboxWith,
  save,
  saveJob,
  serve,
  storedFile,
  test,
  type,
  typeInto,
} from "./fixtures";

test("a connection that is edited shows all but its password, and keeps that while it leads to the same login", async ({
  page,
}) => {
  const logins: string[] = [];
  const server = await serve(({ url, headers }, response) => {
    const login = Buffer.from(headers.authorization?.split(" ")[1] ?? "", "base64");
    logins.push(`${login} ${url}`);
    response.writeHead(403).end();
  });
  await api("PUT", "/connections/edited", {
    url: `${server.url.replace("http://", "clickhouse+http://loader:p%40ss@")}/sales?max_threads=3`,
  });
  await saveJob("edits", jobOf("edits", ["{name: ping, exec: {connection: edited, sql: SELECT 1}}"]));
  await open(page, "/connections");
  await button(page, "Edit edited").click();
  await expect(field(page, "User")).toHaveValue("loader");
  await expect(field(page, "Password")).toHaveValue("");
  await expect(field(page, "Jobs that use it")).toContainText("editsstep ping");
  await field(page, "Port").press("End");
  await type(page, "0");
  await expect(field(page, "Password")).toHaveAttribute("aria-invalid", "true");
  await page.keyboard.press("Backspace");
  await field(page, "Options").press("End");
  await type(page, "&log_comment=a");
  await inspect(page, "connection-edit");
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await button(page, "Test edited").click();
  await expect.poll(() => logins[0]).toMatch(/^loader:p@ss .*database=sales.*log_comment=a.*max_threads=3/);
  server.close();
});

test("an upload asks before it replaces a colleague's file, and again if that changes meanwhile", async ({ page }) => {
  await sandboxWith("Shared Box", "other.csv", "id\n1\n");
  await open(page, "/sandboxes/Shared Box");
  await expect(page.getByRole("cell", { name: "1" })).toBeVisible();
  await putFile("Shared Box", "a.csv", "theirs");
  const drop = () =>
    page
      .getByLabel("Drop files here")
      .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("id\n2\n") });
  const dialog = page.getByRole("dialog", { name: "Replace a.csv?" });
  await drop();
  await expect(dialog).toContainText("of 6 B");
  await putFile("Shared Box", "a.csv", "their newer");
  await button(dialog, "Replace").click();
  await expect(dialog).toContainText("of 11 B");
  await button(dialog, "Cancel").click();
  expect(await storedFile("Shared Box", "a.csv")).toBe("their newer");
  await drop();
  await button(dialog, "Replace").click();
  await expect(page.getByRole("cell", { name: "2" })).toBeVisible();

  expect(await downloaded(page, link(page, "Download a.csv"))).toBe("id\n2\n");
  await button(page, "Edit the description").click();
  await type(page, "For all\n");
  await expect(page.getByText("For all")).toBeVisible();
});

test("deleting or replacing a file or a secret names each job and what becomes of it", async ({ page }) => {
  const load = (mode: string) => `{name: load, write: {from: raw, connection: warehouse, table: used, mode: ${mode}}}`;
  await sandboxWith("used", "a.csv", "id\n1\n");
  await putFile("used", "b.csv", "id\n2\n");
  await api("PUT", "/secrets/used_key", { value: "not to be seen" });
  const jobs = {
    used_1: ["{name: raw, read: {sandbox: used/a.csv}}"],
    used_2: ["{name: raw, read: {sandbox: used/*.csv}}", load("overwrite")],
    used_3: ["{name: raw, read: {sandbox: used/*.csv, incremental: true}}", load("append")],
    used_4: ["{name: raw, read: {http: {url: 'http://127.0.0.1:1/?k=${secrets.used_key}'}}}"],
  };
  for (const [name, steps] of Object.entries(jobs)) await saveJob(name, jobOf(name, steps));
  const uses = field(page, "Jobs that use it").getByRole("listitem");
  await open(page, "/sandboxes/used");
  await button(page, "Delete a.csv").click();
  await expect(uses).toHaveText([
    /used_1.*runs fail/,
    /used_2.*1 other file.*removes this file's rows/,
    /used_3.*loaded from this one stay/,
  ]);
  await inspect(page, "file-uses");
  await button(page, "Cancel").click();
  await page
    .getByLabel("Drop files here")
    .setInputFiles({ name: "b.csv", mimeType: "text/csv", buffer: Buffer.from("id\n") });
  await expect(uses).toHaveText([/used_2.*next run reads the new file/, /used_3.*fails its runs/]);
  await button(page, "Cancel").click();
  await expect(button(page, "Stop b.csv")).toHaveCount(0);
  await link(page, "Secrets").click();
  await button(page, "Delete used_key").click();
  await expect(uses).toHaveText([/used_4.*runs fail/]);
});

test("a file that cannot be read offers the options that it needs, and its job keeps them", async ({ page }) => {
  const rows = "name,city,amount\nZo\xeb,K\xf6ln,1\nAl,Ulm,2\nBo,Ems,3\nTotal,,6\n";
  await sandboxWith("awkward", "staff.csv", new Blob([Buffer.from(rows, "latin1")]));
  await open(page, "/sandboxes/awkward");
  await expect(page.getByRole("alert")).toContainText("set “Encoding”");
  await typeInto(page, "Encoding", "latin1");
  await expect(page.getByRole("alert")).toContainText("“Skip footer: 1”");
  await inspect(page, "sandbox-options");
  await typeInto(page, "Skip footer", "1");
  await expect(page.getByRole("cell", { name: "Köln" })).toBeVisible();
  await page.getByText("How to read it").click();
  for (const option of ["Sheet", "Records"]) await expect(field(page, option)).toBeVisible();
  await button(page, "New job from this file").click();
  await type(page, "awk\n");
  await expect(field(page, "Encoding")).toHaveValue("latin1");
  expect(await save(page, "awk", 1)).toContain(
    "sandbox: awkward/staff.csv\n      encoding: latin1\n      skip_footer: 1\n",
  );
});
