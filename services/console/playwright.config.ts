// `go test ./e2e/console` starts the servers and runs these tests against them.
import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const find =
  "command -v chromium || { echo 'Install Chromium, or set MILLRACE_TEST_CHROMIUM to its path.' >&2; exit 1; }";
const executablePath = process.env.MILLRACE_TEST_CHROMIUM ?? execSync(find, { encoding: "utf8" }).trim();

export default defineConfig({
  testDir: "browser",
  forbidOnly: true,
  // Each test makes its own jobs and files. Most of their time goes to typing and waiting, so several run at once.
  fullyParallel: true,
  workers: 3,
  timeout: 300_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    baseURL: process.env.MILLRACE_SERVER,
    viewport: { width: 1280, height: 768 },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath, args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    { name: "first run", testMatch: "first-run.ts" },
    { name: "console", testMatch: "*.spec.ts", dependencies: ["first run"] },
  ],
});
