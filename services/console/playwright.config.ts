// `go test ./e2e/console` starts the servers and runs these tests against them.
import { defineConfig } from "@playwright/test";

// The tests need a page that is laid out and drawn, and none of what makes a browser fast on many cores.
const args = [
  "--disable-gpu",
  "--disable-software-rasterizer",
  "--in-process-gpu",
  "--disable-smooth-scrolling",
  "--disable-quic",
  "--js-flags=--no-opt --min-semi-space-size=32 --no-flush-bytecode --single-threaded-gc",
];

export default defineConfig({
  testDir: "browser",
  forbidOnly: true,
  // Each test makes its own jobs and files. Most of their time goes to typing and waiting, so several run at once.
  fullyParallel: true,
  workers: 2,
  // Each action and assertion has its own limit, so this one need not fail a long test on a busy machine.
  timeout: 900_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.MILLRACE_TEST_CHROMIUM, args },
  },
  projects: [
    { name: "first run", testMatch: "first-run.ts" },
    { name: "console", testMatch: "*.spec.ts", dependencies: ["first run"] },
  ],
});
