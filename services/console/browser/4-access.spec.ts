import {
  admin,
  api,
  button,
  expect,
  field,
  inspect,
  link,
  open,
  sandboxWith,
  saveJob,
  serve,
  setting,
  step,
  storedJob,
  test,
  trigger,
  visit,
} from "./fixtures";

const job = (name: string) =>
  `name: ${name}\nsteps:\n  - {name: raw, read: {sandbox: none/missing.csv}}\n  - {name: all, sql: SELECT * FROM raw}\n`;

test("an admin adds a viewer, who sees everything and is offered no change", async ({ page }) => {
  const viewer = { name: "analyst", password: "only looking today" };
  const dialog = page.getByRole("dialog");
  await sandboxWith("reports", "a.csv", "a,b\n1,2\n");
  await saveJob("report", job("report"));
  const run = await trigger("report");

  await open(page, "/secrets");
  await button(page, "New secret").click();
  await field(dialog, "Name").fill("api_key");
  await field(dialog, "Value").fill("not-to-be-seen");
  await button(dialog, "Save").click();
  await expect(page.getByText("${secrets.api_key}")).toBeVisible();
  await inspect(page, "secrets");

  await link(page, "Users").click();
  await button(page, "New user").click();
  await field(dialog, "User name").fill(viewer.name);
  await field(dialog, "Password").fill(viewer.password);
  await button(dialog, "Create").click();
  await button(page, "New token").click();
  await field(dialog, "Name").fill("deploys");
  await button(dialog, "Create").click();
  const headers = { Authorization: `Bearer ${await field(dialog, "Token").inputValue()}` };
  const asToken = async () => (await fetch(`${setting("MILLRACE_SERVER")}/api/v1/jobs`, { headers })).status;
  expect(await asToken()).toBe(200);
  await button(dialog, "Done").click();
  await inspect(page, "users");
  await button(page, "Revoke deploys").click();
  await button(dialog, "Revoke").click();
  await expect.poll(asToken).toBe(401);

  const refused: string[] = [];
  page.on("response", (response) => response.status() === 403 && refused.push(response.url()));
  await open(page, "/", viewer);
  const pages = {
    "/jobs?q=report": "report",
    "/jobs/report": "Version",
    [`/runs/${run}`]: "Step raw failed",
    "/sandboxes/reports": "Columns",
    "/connections": "warehouse",
    "/secrets": "api_key",
    "/users": "There is no page here",
    "/jobs/report/edit?step=all": "Step name",
  };
  for (const [path, text] of Object.entries(pages)) {
    await visit(page, path);
    await expect(page.getByText(text).first()).toBeVisible();
    await expect(
      page
        .locator("main")
        .locator("button, a, label")
        .filter({ hasText: /^(New|Edit|Save|Run now|Retry|Activate|Backfill|Preview|Test|Drop)\b/ }),
    ).toHaveCount(0);
    await expect(page.getByRole("button", { name: /^(Delete|Edit|Replace) / })).toHaveCount(0);
  }
  await expect(field(page, "Step name")).toBeDisabled();
  await field(page, "Spark SQL").pressSequentially("x");
  await step(page, "raw").click();
  await page.keyboard.press("Delete");
  await expect(step(page, "all")).toContainText("allSELECT * FROM rawSQL");
  await expect(step(page, "raw")).toBeVisible();
  await inspect(page, "canvas-viewer");
  expect(refused).toEqual([]);
  expect((await page.request.put("/api/v1/jobs/report", { data: { source: job("report") } })).status()).toBe(403);

  await api("DELETE", `/users/${viewer.name}`);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("a page of another origin cannot act with the session", async ({ page }) => {
  await saveJob("guarded", job("guarded"));
  await open(page, "/", admin);
  // Another port of the same host is the same site, so the browser does send the cookie.
  const form = `<form method="post" action="${setting("MILLRACE_SERVER")}/api/v1/jobs/guarded/activate"><button>Send</button></form>`;
  const other = await serve((_, response) => response.setHeader("Content-Type", "text/html").end(form));
  try {
    const stranger = await page.context().newPage();
    await stranger.goto(other.url);
    const answer = stranger.waitForResponse(/activate/);
    await button(stranger, "Send").click();
    expect((await answer).status()).toBe(403);
    expect((await storedJob("guarded")).active).toBe(false);
    await stranger.close();
  } finally {
    other.close();
  }
});

test("jobs are searched, sorted and given columns, and each view has an address", async ({ page }) => {
  for (const name of ["listed_a", "listed_b"]) await saveJob(name, job(name));
  await open(page, "/jobs");
  await inspect(page, "jobs");
  await field(page, "Search jobs").fill("listed");
  await button(page, "Name").click();
  await page.getByText("Columns").click();
  await field(page, "Saved by").check();
  await page.reload();
  await expect(page.locator("tbody td:first-child")).toHaveText(["listed_b", "listed_a"]);
  await expect(page.getByRole("columnheader", { name: "Saved by" })).toBeVisible();
  await page.getByRole("combobox", { name: "State" }).selectOption("Active");
  await expect(page.getByText("No job matches")).toBeVisible();

  const views = {
    runs: "/runs",
    job: "/jobs/listed_a",
    "job-source": "/jobs/listed_a?tab=source",
    sandboxes: "/sandboxes",
    account: "/account",
    workers: "/workers",
  };
  for (const [name, path] of Object.entries(views)) {
    await visit(page, path);
    await page.getByRole("heading", { level: 1 }).waitFor();
    await inspect(page, name);
  }
  await page.locator("tbody").getByRole("link").first().click();
  await page.locator(".log-line").first().waitFor();
  await inspect(page, "worker");

  await button(page, "Dark theme").click();
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await button(page, "Light theme").click();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "light");
});
