import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, fill, follow, kubectl, look, main, press, signIn, test } from "./fixtures.js";

async function download(page, organization) {
  await page.goto(`o/${organization}/kubeconfig`);
  const [file] = await Promise.all([page.waitForEvent("download"), follow(page, "Download")]);
  return file.path();
}

function namespacesWith(kubeconfig, variables) {
  const env = { ...process.env, ...variables };
  return execFileSync("kubectl", ["--kubeconfig", kubeconfig, "get", "ns", "-o=name"], { encoding: "utf8", env });
}

test("a password leads to the page that was asked for, and to a kubeconfig that works", async ({ page }) => {
  await page.goto("o/harbor/class");
  await look(page, "sign-in");
  await fill(page, { username: "hana", password: "wrong" });
  await press(page, "Sign in");
  await expect(page.getByLabel("Password")).toHaveAccessibleDescription(/password is wrong/);
  await expect(page.getByLabel("User name")).toHaveValue("hana");
  await page.keyboard.type("hana-pw");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL("o/harbor/class");

  const kubeconfig = await download(page, "harbor");
  await look(page, "kubeconfig");
  expect(readFileSync(kubeconfig, "utf8")).not.toMatch(/token:|hana-pw/);
  expect(namespacesWith(kubeconfig, { TENANTGATE_PASSWORD: "hana-pw" })).toContain("namespace/shop");
});

test("OIDC works only in the browser that began it", async ({ page, browser }) => {
  await page.goto("");
  await follow(page, "Continue with corp");
  const chosen = await page.getByRole("link", { name: "Sign in as gina" }).evaluate((link) => link.href);
  const victim = await browser.newPage();
  await victim.goto(chosen);
  await expect(main(victim)).toContainText("not started in this browser");
  await victim.close();

  await follow(page, "Sign in as gina");
  await expect(page.getByRole("link", { name: /globex owner/ })).toBeVisible();
  await follow(page, "Account");
  await expect(main(page)).toContainText("corp:globex:gina");
  await look(page, "account");
  expect(readFileSync(await download(page, "globex"), "utf8")).toContain("oidc-login");
});

test("a sign-in with Keystone works at another replica, and ends on sign-out", async ({ page }) => {
  await page.goto("");
  await follow(page, "Keystone");
  await look(page, "sign-in-keystone");
  await fill(page, { domain: "acme", username: "alice", password: "acme-alice-pw", scope: "domain" });
  await press(page, "Sign in");
  await expect(page.getByRole("link", { name: /acme owner/ })).toBeVisible();
  expect(namespacesWith(await download(page, "acme"), { OS_PASSWORD: "acme-alice-pw" })).toContain("namespace/web");

  const other = process.env.OTHER_REPLICA_URL;
  await page.goto(`${other}account`);
  await expect(main(page)).toContainText("keystone:acme:alice");
  const copied = await page.context().cookies();
  await page.goto("");
  await press(page, "Sign out");
  await expect(main(page)).toContainText("You are signed out.");
  expect(await page.context().cookies()).toEqual([]);

  await page.context().addCookies(copied);
  await page.goto("account");
  await expect(page).toHaveURL(/sign-in/);
});

test("a pasted token signs in, and an open page leaves when the token is revoked", async ({ page }) => {
  kubectl("-n harbor-shop create serviceaccount robot");
  await page.goto("sign-in?with=token");
  await fill(page, { token: "not-a-token" });
  await press(page, "Sign in");
  await expect(page.getByLabel("Token", { exact: true })).toHaveAccessibleDescription(/does not accept the token/);
  await fill(page, { token: kubectl("-n harbor-shop create token robot") });
  await press(page, "Sign in");
  await expect(page.getByRole("link", { name: /harbor member/ })).toBeVisible();
  kubectl("-n harbor-shop delete serviceaccount robot");
  await expect(main(page)).toContainText("Your sign-in has ended.", { timeout: 60_000 });
});

test("a form keeps its input when the sign-in has ended", async ({ page }) => {
  await signIn(page, "hana");
  await page.goto("o/harbor/new-project");
  await fill(page, { name: "late" });
  await page.context().clearCookies();
  await press(page, "Create project");
  await expect(page.getByRole("alert")).toContainText("Your sign-in has ended, so nothing is saved.");
  await expect(page.getByLabel("Name")).toHaveValue("late");
});
