import {
  api,
  button,
  downloaded,
  expect,
  field,
  inspect,
  link,
  open,
  sandboxWith,
  saveJob,
  serve,
  step,
  test,
  trigger,
  visit,
} from "./fixtures";

test("a failing run shows the error on its step, and succeeds when retried on a mended file", async ({ page }) => {
  await sandboxWith("finance", "payments.csv", "id,amount\n1,5\n1,7\n");
  await saveJob(
    "payments",
    `name: payments
params: {least: 0}
steps:
  - {name: raw, read: {sandbox: finance/payments.csv}}
  - {name: sound, check: {from: raw, unique: id, condition: "amount > :least"}}
  - {name: load, write: {from: raw, connection: warehouse, table: payments, mode: overwrite}}
`,
  );
  await open(page, "/jobs/payments");
  await button(page, "Run now").click();
  await field(page, "least").fill("2");
  await button(page, "Run").click();
  await expect(page.getByRole("alert")).toContainText("Step sound failed");
  await expect(step(page, "sound").locator(".step")).toHaveAttribute("data-tone", "bad");
  await expect(button(page, "Retry")).toBeVisible();
  await expect(page.getByText("least=2")).toBeVisible();
  await field(page, "Level").selectOption("Errors");
  await expect(page.locator(".log-line .level").first()).toHaveText("error");
  await inspect(page, "run-failed");

  await api("PUT", "/sandboxes/finance/files/payments.csv", "id,amount\n1,5\n2,7\n");
  await button(page, "Retry").click();
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  await expect(page.getByText("Retry of")).toBeVisible();

  await visit(page, "/jobs/payments");
  await button(page, "Backfill").click();
  await field(page, "First date").fill("2024-02-28");
  await field(page, "Last date").fill("2024-03-01");
  await inspect(page, "backfill-form");
  await button(page, "Start").click();
  await expect(page.getByRole("link", { name: /2024-.* succeeded/ })).toHaveCount(3);
  await inspect(page, "job-backfills");

  await link(page, "Overview").click();
  await expect(link(field(page, "Latest failures"), "payments")).toBeVisible();
  await inspect(page, "overview");
  await link(field(page, "Failing jobs"), "payments").click();
  await expect(page.getByRole("row")).toHaveCount(2);
});

test("a run is watched live and cancelled, also in a browser whose language is malformed", async ({ page }) => {
  // Chromium reports this one on a machine that has no locale.
  const language = await page.addInitScript(() =>
    Object.defineProperty(navigator, "language", { value: "en-US@posix" }),
  );
  const silent = await serve(() => {});
  try {
    await saveJob("slow", `name: slow\nsteps:\n  - {name: feed, read: {http: {url: "${silent.url}"}}}\n`);
    await open(page, `/runs/${await trigger("slow")}`);
    await page.reload();
    await expect(step(page, "feed").locator(".step")).toHaveAttribute("data-tone", "busy");
    await button(page, "Cancel the run").click();
    await button(page, "Stop the run").click();
    await expect(page.getByText("Cancelled", { exact: true })).toBeVisible();
    await expect(page.locator(".log-line").last()).toContainText("cancel");
  } finally {
    silent.close();
    await language.dispose();
  }
});

test("markup in a file name, column name, cell or log line shows as text", async ({ page }) => {
  const markup = (name: string) => `<img src=x onerror=alert('${name}')>`;
  const file = `${markup("file")}[1].csv`;
  const content = `id,${markup("column")}\n9007199254740993,${markup("cell")}\n=1+1,${markup("reject")},extra\n2,=2+2\n3,a\n4,b\n`;
  const shows = async (text: string) => {
    await expect(page.locator("main").getByText(text).first()).toBeVisible();
    await expect(page.locator("main img")).toHaveCount(0);
  };
  const saved = (name: string) => downloaded(page, button(page, name));

  await api("POST", "/sandboxes", { name: "odd", description: markup("description") });
  await open(page, "/sandboxes/odd");
  const dataTransfer = await page.evaluateHandle(
    ([name = "", text = ""]) => {
      const dropped = new DataTransfer();
      dropped.items.add(new File([text], name));
      return dropped;
    },
    [file, content.replace(/=1.*\n/, "")],
  );
  await page.getByText("Drop files here").dispatchEvent("drop", { dataTransfer });
  for (const name of ["description", "file", "column", "cell"]) await shows(markup(name));
  await shows("9007199254740993");

  await button(page, "New job from this file").click();
  await field(page, "Name").fill("odd");
  await page.keyboard.press("Enter");
  await button(page, "Preview").click();
  await shows(markup("cell"));
  expect(await saved("Download these rows as CSV")).toContain(`"2","'=2+2"`);

  await api("PUT", `/sandboxes/odd/files/${encodeURIComponent(file)}`, content);
  await button(page, "Activate").click();
  await expect(page.locator(".log-line", { hasText: markup("file") }).first()).toBeVisible();
  await shows(markup("file"));

  // The log can arrive before the failure, and only with that does the link lead to the failed step.
  await expect(link(page, "Edit the job")).toHaveAttribute("href", /step=./);
  await link(page, "Edit the job").click();
  await page.getByText("How to read it").click();
  await field(page, "Max rejects").fill("1");
  await button(page, "Save and run").click();
  await page.getByRole("link", { name: "Rejected rows 1" }).click();
  await shows(markup("reject"));
  await inspect(page, "run-rejects");
  expect(await saved("CSV")).toContain(`"'=1+1,`);
});

test("an incremental job loads only new files, shows its cursor, and is refreshed in full", async ({ page }) => {
  await sandboxWith("drops", "a.csv", "id\n1\n2\n");
  await saveJob(
    "drops",
    `name: drops
steps:
  - {name: raw, read: {sandbox: "drops/*.csv"}}
  - {name: load, write: {from: raw, connection: warehouse, table: drops, mode: append}}
`,
  );
  await open(page, "/jobs/drops/edit?step=raw");
  await field(page, "Each run reads").selectOption("Only new files");
  await button(page, "Activate").click();
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  await api("PUT", "/sandboxes/drops/files/b.csv", "id\n3\n");
  await visit(page, `/runs/${await trigger("drops")}`);
  await expect(step(page, "load")).toContainText("1 row · ");

  await visit(page, "/jobs/drops?tab=cursors");
  await expect(page.getByRole("cell", { name: "2 files" })).toBeVisible();
  await inspect(page, "job-cursors");
  await button(page, "Run now").click();
  await page.getByLabel("Full refresh").check();
  await button(page, "Reload everything").click();
  await expect(step(page, "load")).toContainText("3 rows · ");
});
