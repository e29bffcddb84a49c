import type { Schemas } from "../src/api/client";
import { button, expect, field, link, open, saveJob, test, trigger } from "./fixtures";

const [chunks, lines] = [5000, 100_000];

// Running 5,000 chunks takes minutes, so a small run's log and timeline are answered here. The time of each frame is
// only printed; what is asserted is that the page stays small.
test("a run with 5,000 chunks and 100,000 log lines draws only what is in view", async ({ page }) => {
  await saveJob("large", "name: large\nsteps:\n  - {name: one, sql: SELECT 1 AS n}\n");
  const [run, start] = [await trigger("large"), Date.now()];
  const time = (milliseconds: number) => new Date(start + milliseconds).toISOString();

  await page.route("**/logs?*", (route) => {
    const query = new URL(route.request().url()).searchParams;
    const end = Number(query.get("before") ?? lines);
    const from = Math.max(0, end - Number(query.get("limit")));
    const line = (at: number): Schemas["LogLine"] => ({
      time: time(at),
      level: "info",
      role: "transform",
      steps: ["one"],
      message: `line ${at + 1}.`,
      fields: [{ name: "rows", value: "4096" }],
    });
    const json: Schemas["LogPage"] = {
      lines: Array.from({ length: end - from }, (_, at) => line(from + at)),
      next: "end",
      previous: from > 0 ? String(from) : undefined,
      more: false,
      done: true,
    };
    return route.fulfill({ json });
  });
  const attempts = ["transform", "writer"].flatMap((role) =>
    Array.from({ length: chunks }, (_, chunk): Schemas["AttemptSpan"] => ({
      id: `${role}${chunk}`,
      stage: 0,
      chunk,
      attempt: 1,
      worker: `worker-${chunk % 3}`,
      role,
      rows: 4096,
      outcome: "done",
      started: time(chunk * 20),
      ended: time(chunk * 20 + 150 + ((chunk * 37) % 90)),
    })),
  );
  await page.route("**/timeline*", (route) =>
    route.fulfill({ json: { attempts, next: "end", more: false, done: true } }),
  );

  /** Acts once a frame, and prints how long the frames took. */
  const frames = async (what: "scrolling" | "zooming") => {
    const times = await page.evaluate(async (action) => {
      const stamps: number[] = [];
      for (let frame = 0; frame <= 20; frame++) {
        if (action === "scrolling") document.querySelector(".log")?.scrollBy(0, 90_000);
        else document.querySelector<HTMLElement>(`[aria-label="Show ${frame % 2 ? "more" : "less"} time"]`)?.click();
        stamps.push(await new Promise(requestAnimationFrame));
      }
      return stamps
        .slice(1)
        .map((stamp, at) => Math.round(stamp - (stamps[at] ?? 0)))
        .sort((a, b) => a - b);
    }, what);
    console.log(`${what}: median frame ${times[10]} ms, slowest ${times.at(-1)} ms`);
  };

  await open(page, `/runs/${run}`);
  const log = field(page, "Log lines");
  await expect(log.getByText("line 100000.")).toBeVisible();
  await expect(async () => {
    await log.evaluate((element) => element.scrollTo(0, 0));
    await expect(log.getByText("line 1.")).toBeVisible({ timeout: 100 });
  }).toPass({ intervals: [0] });
  await expect(page.getByText(/^100,000 lines/)).toBeVisible();
  await frames("scrolling");
  expect(await page.locator(".log-line").count()).toBeLessThan(80);
  await button(page, "Go to the end").click();
  await expect(log.getByText("line 100000.")).toBeInViewport();

  await link(page, "Timeline").click();
  const timeline = page.getByRole("img", { name: "Timeline of 10,000 tasks on 3 workers" });
  await timeline.hover({ position: { x: 600, y: 35 } });
  await expect(page.getByText(/chunk \d+: done, 4,096 rows/)).toBeVisible();
  await frames("zooming");
  expect(await page.locator("*").count()).toBeLessThan(600);
});
