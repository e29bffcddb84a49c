import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import type Axe from "axe-core";
import type { Schemas } from "../src/api/client";

export { expect };

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run these tests with go test ./e2e/console`);
  return value;
}

export const admin = { name: "admin", password: "correct horse battery" };
export const examples = new URL("../../../examples/", import.meta.url);
export const example = (path: string) => readFileSync(new URL(path, examples), "utf8");

/** Calls the API beside the browser, to set a scene or to see what was stored. */
export async function api<T>(method: string, path: string, body?: object | string | Blob): Promise<T> {
  const response = await fetch(`${setting("MILLRACE_SERVER")}/api/v1${path}`, {
    method,
    headers: { Authorization: `Bearer ${setting("MILLRACE_TOKEN")}`, "Content-Type": "application/json" },
    body: typeof body === "string" || body instanceof Blob ? body : JSON.stringify(body),
  });
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return JSON.parse(text || "null");
}

export const saveJob = (name: string, source: string) => api("PUT", `/jobs/${name}`, { source });
export const storedJob = (name: string) => api<Schemas["JobDetail"]>("GET", `/jobs/${name}`);
export const trigger = async (name: string) =>
  (await api<Schemas["JobStarted"]>("POST", `/jobs/${name}/trigger`, {})).run;

export async function sandboxWith(name: string, file: string, content: string | Blob) {
  await api("POST", "/sandboxes", { name });
  await putFile(name, file, content);
}

export const putFile = (sandbox: string, file: string, content: string | Blob) =>
  api("PUT", `/sandboxes/${sandbox}/files/${encodeURIComponent(file)}`, content);

export async function askClickHouse(query: string): Promise<string> {
  const { host, pathname, username, password } = new URL(setting("MILLRACE_TEST_CLICKHOUSE_HTTP"));
  const headers = { "X-ClickHouse-User": username, "X-ClickHouse-Key": decodeURIComponent(password) };
  return (
    await (
      await fetch(`http://${host}/?database=${pathname.slice(1)}`, { method: "POST", headers, body: query })
    ).text()
  ).trim();
}

export const desktop = { width: 1280, height: 768 };
export const phone = { width: 390, height: 844 };

/**
 * A worker's tests take turns in one tab, as loading the console costs more than most of them do.
 * Every test fails on a script error, a breach of the content security policy, or a request to another host.
 */
export const test = base.extend<object, { tab: Page }>({
  tab: [
    async ({ browser }, use) =>
      use(
        await (
          await browser.newContext({ baseURL: setting("MILLRACE_SERVER"), viewport: desktop, reducedMotion: "reduce" })
        ).newPage(),
      ),
    { scope: "worker" },
  ],
  page: async ({ tab: page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        faults.push(message.text());
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== setting("MILLRACE_SERVER")) faults.push(`a request to ${request.url()}`);
    });
    await use(page);
    expect(faults).toEqual([]);
    await reset(page);
  },
});

/** Takes away what a test has left in the tab. After a test that failed, Playwright starts another browser. */
async function reset(page: Page) {
  for (const event of ["pageerror", "console", "request", "response", "dialog"]) page.removeAllListeners(event);
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await visit(page, "/nowhere");
  await page.evaluate(() => {
    document.querySelector<HTMLElement>(".toast button")?.click();
    localStorage.clear();
    sessionStorage.clear();
  });
  if (page.viewportSize()?.width !== desktop.width) await page.setViewportSize(desktop);
}

/** Goes to a page without loading the console again, and without being asked about unsaved work. */
export const visit = (page: Page, path: string) => page.evaluate((to) => history.pushState(null, "", to), path);

/** The user for whom this worker's tab has loaded the console. */
let signedIn = "";

export async function open(page: Page, path: string, user = admin) {
  if (signedIn === user.name) return visit(page, path);
  await expect(await page.request.post("/api/v1/login", { data: user })).toBeOK();
  await page.goto(path);
  signedIn = user.name;
}

export const button = (page: Pick<Page, "getByRole">, name: string) => page.getByRole("button", { name, exact: true });
export const link = (page: Pick<Page, "getByRole">, name: string) => page.getByRole("link", { name, exact: true });
export const field = (page: Pick<Page, "getByLabel">, label: string) => page.getByLabel(label, { exact: true });
export const step = (page: Page, name: string) => page.locator(`.react-flow__node[data-id="${name}"]`);

/** Types as a person does, which gives completions, checks and pauses the time to get in between. */
export async function type(page: Page, text: string, delay = 120) {
  for (const key of text)
    await (key === "\t" ? page.keyboard.press("Tab", { delay }) : page.keyboard.type(key, { delay }));
}

export async function typeInto(page: Page, label: string, text: string) {
  await field(page, label).focus();
  await type(page, text);
}

/** Saves a job of these steps, each of which is one line of YAML, and opens it at one of them. */
export async function openJob(page: Page, name: string, steps: string[], selected = "") {
  await saveJob(name, jobOf(name, steps));
  await open(page, `/jobs/${name}/edit?step=${selected}`);
}

export const jobOf = (name: string, steps: string[]) =>
  `name: ${name}\nsteps:\n${steps.map((line) => `  - ${line}\n`).join("")}`;

/** Presses Ctrl+S, and returns the text that is then stored. */
export async function save(page: Page, name: string, version = 2): Promise<string> {
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.getByText(`Version ${version}`, { exact: true })).toBeVisible();
  return (await storedJob(name)).source;
}

export async function finished(id: string | undefined): Promise<Schemas["Run"]> {
  const run = () => api<Schemas["Run"]>("GET", `/runs/${id}`);
  await expect.poll(async () => (await run()).status, { intervals: [200] }).not.toBe("running");
  return run();
}

export async function downloaded(page: Page, control: Locator): Promise<string> {
  const download = page.waitForEvent("download");
  await control.click();
  return readFileSync(await (await download).path(), "utf8");
}

/** Serves on a free port of this machine until it is closed. */
export async function serve(answer: RequestListener) {
  const server = createServer(answer).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/** With MILLRACE_SCREENSHOTS set, that folder gets a picture of the page in both themes and at both widths. */
export async function photograph(page: Page, name: string) {
  const [folder, own] = [process.env.MILLRACE_SCREENSHOTS, page.viewportSize()];
  if (!folder || !own) return;
  for (const size of own.width === phone.width ? [own] : [phone, own]) {
    await page.setViewportSize(size);
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
      await page.screenshot({ path: `${folder}/${name}-${size.width}-${colorScheme}.png` });
    }
  }
}

declare const axe: typeof Axe;
const axeScript = () => readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");

/** Has axe look at the page in both themes. They differ in colour alone, so one is spared the other rules. */
export async function inspect(page: Page, name: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  await photograph(page, name);
  if (await page.evaluate(() => typeof axe === "undefined")) await page.evaluate(`${axeScript()};null`);
  const themes: ["dark" | "light", Axe.RunOptions][] = [
    ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }],
    ["light", { rules: { region: { enabled: false } } }], // That rule is slow, and finds nothing that is serious.
  ];
  for (const [colorScheme, rules] of themes) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
    const serious = await page.evaluate(async (options) => {
      const { violations } = await axe.run({
        ...options,
        resultTypes: ["violations"],
        selectors: false,
        preload: false,
      });
      return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
    }, rules);
    expect.soft(serious, `${name}, ${colorScheme}`).toEqual([]);
  }
}

export async function storedFile(sandbox: string, file: string): Promise<string> {
  const headers = { Authorization: `Bearer ${setting("MILLRACE_TOKEN")}` };
  return (await fetch(`${setting("MILLRACE_SERVER")}/api/v1/sandboxes/${sandbox}/files/${file}`, { headers })).text();
}
