import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

export const launchOptions = { executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() };

// TestConsole in test/e2e starts the cluster, and sets the variables. The tests share its objects.
export default defineConfig({
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: true,
  reporter: "list",
  outputDir: `${process.env.OUTPUT_DIR}/playwright`,
  use: {
    baseURL: process.env.CONSOLE_URL,
    ignoreHTTPSErrors: true,
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions,
  },
});
