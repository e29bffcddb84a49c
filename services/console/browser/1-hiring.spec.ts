import { fileURLToPath } from "node:url";
import type { Locator } from "@playwright/test";
import {
  admin,
  askClickHouse,
  button,
  example,
  examples,
  expect,
  field,
  inspect,
  link,
  open,
  photograph,
  sandboxWith,
  setting,
  step,
  storedJob,
  test,
  type,
  typeInto,
} from "./fixtures";

test("from a CSV file to a scheduled ClickHouse load, by clicking and typing", async ({ page }) => {
  const dialog = page.getByRole("dialog");

  await test.step("sign in", async () => {
    await page.context().clearCookies();
    await page.goto("/sandboxes");
    await field(page, "User name").fill(admin.name);
    await field(page, "Password").fill("a wrong guess");
    await button(page, "Sign in").click();
    await expect(page.getByRole("alert")).toBeVisible();
    await inspect(page, "sign-in");
    await field(page, "Password").fill(admin.password);
    await button(page, "Sign in").click();
  });

  await test.step("upload", async () => {
    await button(page, "New sandbox").click();
    await type(page, "Hiring Data");
    await button(dialog, "Create").click();
    await page.getByLabel("Drop files here").setInputFiles(fileURLToPath(new URL("hiring/hiring.csv", examples)));
    await expect(page.getByRole("columnheader", { name: "expected_joining_date" })).toHaveText(/date$/);
    await expect(page.getByRole("cell", { name: "Asha Berg 0" })).toBeVisible();
    await inspect(page, "sandbox");
  });

  await test.step("add and test the connection", async () => {
    const target = new URL(setting("MILLRACE_TEST_CLICKHOUSE"));
    await link(page, "Connections").click();
    await button(page, "New connection").click();
    const typed = {
      Name: "analytics",
      Host: target.hostname,
      Port: target.port,
      User: target.username,
      Password: decodeURIComponent(target.password),
      Database: "missing",
    };
    for (const [label, value] of Object.entries(typed)) await field(dialog, label).fill(value);
    await button(dialog, "Test").click();
    await expect(dialog.getByRole("alert")).toContainText("missing");
    await field(dialog, "Database").fill(target.pathname.slice(1));
    await button(dialog, "Test").click();
    await expect(dialog.getByText(/Connected to ClickHouse/)).toBeVisible();
    await inspect(page, "connection-form");
    await button(dialog, "Save").click();
    await expect(button(page, "Test analytics")).toBeVisible();
    await inspect(page, "connections");
  });

  await test.step("build three steps", async () => {
    await link(page, "Jobs").click();
    await button(page, "New job").click();
    await type(page, "hiring_sheet\n");
    await field(page, "Description").fill("Clean the hiring sheet and load it into ClickHouse");
    await inspect(page, "canvas-empty");

    await button(page, "Uploaded file").dragTo(page.locator(".react-flow__pane"));
    await field(page, "File").selectOption("Hiring Data/hiring.csv");
    await typeInto(page, "Label", "Hiring Input");
    await expect(step(page, "source")).toContainText("14 columns");

    await field(page, "Find a step").fill("join");
    await button(page, "SQL query").click();
    await field(page, "Find a step").clear();
    await field(page, "Step name").fill("cleaned");
    await page.keyboard.press("Tab");
    await step(page, "cleaned").waitFor();
    await expect(field(page, "Label")).toBeFocused();
    await type(page, "Hiring Query");
    await field(page, "Spark SQL").press("ControlOrMeta+a");
    await type(page, "SELECT name, team, expected_joining_date,\nCOALESCE(ofered, 0) AS offered_ctc\nFROM source");
    await expect(page.locator(".cm-lintRange-error")).toHaveText("ofered");
    await page.keyboard.press("Escape");
    await inspect(page, "canvas-error");
    await page.locator(".cm-lintRange-error").dblclick();
    await page.keyboard.type("offe");
    await page.getByRole("option", { name: "offered_ctc" }).click();
    await expect(step(page, "cleaned")).toContainText("4 columns");

    await button(page, "Load a table").dragTo(page.locator(".react-flow__pane"), {
      targetPosition: { x: 560, y: 520 },
    });
    await step(page, "cleaned").locator(".source").dragTo(step(page, "load").locator(".target"));
    await expect(field(page, "Rows from")).toHaveValue("cleaned");
    await field(page, "Connection").selectOption("analytics");
    await typeInto(page, "Label", "Hiring Writer");
    await typeInto(page, "Table", "hiring");
    await field(page, "Mode").selectOption("overwrite");
    await button(page, "Tidy the layout").click();
    await inspect(page, "canvas-write");

    await step(page, "source").click();
    await field(page, "Step name").fill("sheet");
    await step(page, "cleaned").click();
    await expect(field(page, "Spark SQL")).toContainText("FROM sheet");
  });

  await test.step("preview", async () => {
    await button(page, "Preview").click();
    const rows = field(page, "Preview rows");
    await expect(rows.getByRole("row")).toHaveCount(11);
    await expect(rows.getByRole("columnheader")).toHaveText([
      /^namestring/,
      /^team/,
      /^expected_joining_datedate/,
      /^offered_ctc(big)?int/,
    ]);
    await inspect(page, "canvas");
    await step(page, "sheet").click();
    await expect(rows.getByRole("columnheader")).toHaveCount(14);
    expect(await askClickHouse("EXISTS hiring")).toBe("0");
  });

  await test.step("activate, and watch it finish", async () => {
    await button(page, "Activate").click();
    await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
    await expect(step(page, "load")).toContainText("200 rows · 1 chunk");
    await expect(page.locator(".step strong")).toHaveText(["Hiring Input", "Hiring Query", "Hiring Writer"]);
    await expect(page.locator(".log-line").first()).toBeVisible();
    await expect(link(page, "Trace")).toHaveAttribute("href", /\/trace\/[\da-f]{32}$/);
    await inspect(page, "run");
    expect(
      await askClickHouse(
        "SELECT count(), count(offered_ctc), countIf(name = 'Asha Berg 0' AND offered_ctc = 1383059) FROM hiring",
      ),
    ).toBe("200\t200\t1");
  });

  await test.step("open its charts", async () => {
    await link(page, "Timeline").click();
    await expect(page.getByRole("img", { name: /Timeline of \d+ tasks/ })).toBeVisible();
    await inspect(page, "run-timeline");
    await link(page, "CPU and memory").click();
    await expect(page.locator(".chart canvas")).toHaveCount(2);
    await inspect(page, "run-usage");
    await link(page, "Steps").click();
    await expect(page.getByRole("row", { name: "load" })).toContainText("200 rows added");
    await inspect(page, "run-steps");
  });

  await test.step("schedule it", async () => {
    await link(page, "Edit the job").click();
    await field(page, "Schedule").selectOption("Daily at 02:00");
    await page.keyboard.press("ControlOrMeta+s");
    await expect(page.getByText("Version 2", { exact: true })).toBeVisible();
    const job = await storedJob("hiring_sheet");
    expect([job.active, job.schedule?.cron, Boolean(job.next_tick)]).toEqual([true, "0 2 * * *", true]);
  });
});

test("the same load is built and run by the keyboard alone", async ({ page }) => {
  /** Presses a key until the control has the focus. */
  const reach = async (control: Locator, key = "Tab") => {
    const element = await control.elementHandle();
    for (let presses = 0; !(await element?.evaluate((each) => each === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(40);
      await page.keyboard.press(key);
    }
  };
  const press = async (control: Locator, key?: string) => {
    await reach(control, key);
    await page.keyboard.press("Enter");
  };
  await sandboxWith("Hiring Keys", "hiring.csv", example("hiring/hiring.csv"));
  await open(page, "/sandboxes/Hiring Keys");
  await press(button(page, "New job from this file"));
  await type(page, "keys\n");
  await reach(field(page, "Label"));
  await page.keyboard.insertText("Hiring Input");
  for (const [kind, label] of Object.entries({ "SQL query": "Hiring Query", "Load a table": "Hiring Writer" })) {
    await press(button(page, kind), "Shift+Tab");
    await expect(field(page, "Step name")).toBeFocused();
    await page.keyboard.press("Tab");
    await page.keyboard.insertText(label);
  }
  for (const [label, keys] of Object.entries({ Connection: "w", Table: "keys", Mode: "o" })) {
    await reach(field(page, label));
    await type(page, keys);
  }
  await photograph(page, "canvas-keyboard");
  await press(button(page, "Activate"), "Shift+Tab");
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  await expect(step(page, "load")).toContainText("200 rows");
  await expect(page.locator(".step strong")).toHaveText(["Hiring Input", "Hiring Query", "Hiring Writer"]);
});
