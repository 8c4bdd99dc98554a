import { execFileSync } from "node:child_process";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";

export { expect };

/** Runs kubectl as the cluster's administrator. */
export function kubectl(line, input) {
  return execFileSync("kubectl", line.split(" "), { encoding: "utf8", input, stdio: "pipe" });
}

/** Returns what a command prints, whether or not it fails. */
export function outcome(command) {
  try {
    return command();
  } catch (error) {
    return `${error.stdout}${error.stderr}`;
  }
}

export async function fill(page, values) {
  for (const [name, value] of Object.entries(values)) {
    const control = page.locator(`#f-${name}`);
    const isSelect = await control.evaluate((element) => element.tagName === "SELECT");
    await (isSelect ? control.selectOption(value) : control.fill(value));
  }
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const follow = (page, name) => page.getByRole("link", { name, exact: true }).first().click();
export const main = (page) => page.getByRole("main");
export const row = (page, text) => page.getByRole("row").filter({ hasText: text });
export const menu = (page) => page.locator("#menu > div").first().getByRole("link");

export async function signIn(page, username) {
  await page.goto("sign-in?with=password");
  await fill(page, { username, password: `${username}-pw` });
  await press(page, "Sign in");
  await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
}

/** Checks the page at both widths, one light and one dark. With SCREENSHOTS, it saves both into that directory. */
export async function look(page, name) {
  for (const [colorScheme, width, height] of [["dark", 375, 740], ["light", 1280, 720]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect.soft(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), `axe on ${name}`).toEqual([]);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), `width of ${name}`).toBe(width);
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: true });
    }
  }
}

// Each user signs in once, because the console limits attempts.
const cookiesOf = new Map();

export const test = base.extend({
  /** Opens a browser of its own for a user. The test fails if a script throws, or anything outside is requested. */
  as: async ({ browser, baseURL }, use) => {
    const contexts = [];
    const faults = [];
    await use(async (username, address = "") => {
      const context = await browser.newContext({ storageState: cookiesOf.get(username) });
      contexts.push(context);
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
      const isOutside = (url) => new URL(url).hostname !== new URL(baseURL).hostname;
      page.on("request", (sent) => isOutside(sent.url()) && faults.push(sent.url()));
      if (!cookiesOf.has(username)) {
        await signIn(page, username);
        cookiesOf.set(username, await context.storageState());
      }
      await page.goto(address);
      return page;
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(faults).toEqual([]);
  },
});
