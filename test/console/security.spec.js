import { expect, fill, kubectl, outcome, press, test } from "./fixtures.js";

test("no script and nothing outside the console can use the cookie", async ({ as, baseURL }) => {
  const page = await as("hana", "o/harbor");
  expect(await page.evaluate(() => document.cookie)).toBe("");
  const cookies = await page.context().cookies();
  expect(cookies).toMatchObject([{ httpOnly: true, secure: true, sameSite: "Lax", path: "/console/" }]);

  const headers = { cookie: `${cookies[0].name}=${cookies[0].value}` };
  for (const path of ["/api/v1/namespaces/harbor-shop/services/web/proxy/", "/tenantgate/v1alpha1/self"]) {
    expect((await page.request.get(new URL(path, baseURL).href, { headers })).status(), path).toBe(401);
  }
  const injected = await page.context().newPage();
  await injected.goto("o/harbor");
  await expect(injected.addScriptTag({ content: "document.title = 'taken'" })).rejects.toThrow(/Content Security/);
});

test("a page of the same site, or a sandboxed one of the same origin, cannot send a form", async ({ as, baseURL }) => {
  const page = await as("hana");
  const body = `<form method="post" action="${baseURL}o/harbor/new-project">
    <input name="name" value="forged"><button>Go</button></form>`;
  // The gateway's unit test shows that it adds this header to what a tenant serves.
  const sandbox = { "content-security-policy": "sandbox allow-scripts allow-forms" };
  for (const [address, headers] of [
    [new URL("/forged", process.env.OTHER_REPLICA_URL).href, {}],
    [new URL("/api/v1/namespaces/harbor-shop/services/web/proxy/", baseURL).href, sandbox],
  ]) {
    await page.route(address, (route) => route.fulfill({ body, headers, contentType: "text/html" }));
    await page.goto(address);
    const [response] = await Promise.all([page.waitForResponse(/new-project/), press(page, "Go")]);
    expect(response.status(), address).toBe(403);
  }
  expect(outcome(() => kubectl("get namespace harbor-forged"))).toContain("NotFound");
});

test("signing in leads only into the console", async ({ page, baseURL }) => {
  await page.goto(`sign-in?with=password&next=${encodeURIComponent("//127.0.0.1:1/console/../api")}`);
  await fill(page, { username: "milo", password: "milo-pw" });
  await press(page, "Sign in");
  await expect(page).toHaveURL(baseURL);
});
