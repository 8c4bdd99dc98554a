// "make bench" runs this with the console's address as its argument, and an operator's token on standard input.
import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import { launchOptions } from "./playwright.config.js";

const rounds = 7;
const baseURL = process.argv[2];
const browser = await chromium.launch(launchOptions);
const newPage = (storageState) => browser.newPage({ baseURL, ignoreHTTPSErrors: true, storageState });

const signIn = await newPage();
await signIn.goto("sign-in?with=token");
await signIn.locator("#f-token").fill(readFileSync(0, "utf8"));
await signIn.getByRole("button", { name: "Sign in" }).click();
await signIn.getByRole("table").waitFor();
const signedIn = await signIn.context().storageState();
await signIn.close();

/** Runs in the page. It returns the time from an input to the frame that shows fewer tenants. */
function search(text) {
  const input = document.getElementById("f-q");
  const matches = () => parseInt(document.getElementById("matches").textContent);
  const [before, began] = [matches(), performance.now()];
  input.value = text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  return new Promise(function check(resolve) {
    requestAnimationFrame(() => (matches() < before ? resolve(performance.now() - began) : check(resolve)));
  });
}

const measured = { tenants: 0, loadMillis: [], searchMillis: [], size: [] };
for (let round = 1; round <= rounds; round++) {
  const page = await newPage(signedIn); // with an empty cache, and no connection
  await page.goto("tenants");
  const { loaded, size } = await page.evaluate(() => ({
    loaded: performance.getEntriesByType("navigation")[0].loadEventStart,
    size: performance.getEntries().filter(({ initiatorType }) => initiatorType !== "fetch")
      .reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  }));
  measured.loadMillis.push(loaded);
  measured.size.push(size);
  measured.tenants = parseInt(await page.locator("#matches").innerText());
  measured.searchMillis.push(await page.evaluate(search, `${round}`));
  await page.close();
}
await browser.close();
console.log(JSON.stringify(measured));
