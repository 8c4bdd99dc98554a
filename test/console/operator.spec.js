import { expect, fill, follow, kubectl, look, main, outcome, press, row, test } from "./fixtures.js";

test("the list of tenants is searched, filtered and sorted, and keeps that in its address", async ({ as }) => {
  const page = await as("olga");
  await expect(row(page, "harbor")).toContainText(/team\s*active[^]*requests.cpu/);
  await look(page, "tenants");
  await page.getByLabel("Search").pressSequentially("gus");
  await expect(page.getByRole("rowheader")).toHaveText(["meadow"]);
  await follow(page, "meadow");
  await page.goBack();
  await expect(page.getByLabel("Search")).toHaveValue("gus");
  await expect(page.getByRole("rowheader")).toHaveText(["meadow"]);
  await fill(page, { q: "", class: "team", sort: "fullest" });
  await expect(page.getByRole("rowheader")).toHaveText(["harbor", "meadow"]);
  await fill(page, { health: "frozen" });
  await expect(main(page)).toContainText("No tenant matches.");
});

test("a tenant is created, edited by two people at once, and offboarded", async ({ as }) => {
  const page = await as("olga", "new-tenant");
  await fill(page, { name: "orchard", owner: "ola", class: "team", quota: "pods: 5\n\nrequests.cpu: lots" });
  await press(page, "Create tenant");
  await expect(page.getByLabel("Quota")).toHaveAccessibleDescription(/Line 3: the limit must be a quantity/);
  await look(page, "new-tenant");
  await fill(page, { quota: "pods: -5" });
  await press(page, "Create tenant");
  await expect(page.getByLabel("Quota")).toHaveAccessibleDescription(/spec.quota/);
  await fill(page, { quota: "pods: 5" });
  await press(page, "Create tenant");
  await follow(page, "orchard");
  await follow(page, "New project");
  await fill(page, { name: "web" });
  await press(page, "Create project");
  await expect(row(page, "orchard-web")).toBeVisible();

  await page.goto("o/orchard/settings/edit");
  kubectl('patch tenant orchard --type=merge -p {"spec":{"quota":{"pods":"6"},"podSecurity":"restricted"}}');
  await fill(page, { quota: "pods: 7" });
  await page.getByLabel("Prevent deletion").check();
  await press(page, "Save");
  await expect(page.getByLabel("Quota")).toHaveAccessibleDescription(/somebody else changed this to "pods: 6"/);
  await expect(page.getByLabel("Quota")).toHaveValue("pods: 7");
  await look(page, "edit-tenant");
  await press(page, "Save");
  await expect(main(page)).toContainText("Prevented");
  expect(kubectl("get tenant orchard -o=jsonpath={.spec.quota.pods},{.spec.podSecurity}")).toBe("7,restricted");

  await follow(page, "Offboard");
  await fill(page, { confirm: "orchard" });
  await press(page, "Delete tenant");
  await expect(page.getByRole("alert")).toContainText("preventDeletion");
  await look(page, "offboard");
  expect(kubectl("get namespace orchard-web -o=jsonpath={.status.phase}")).toBe("Active");
  kubectl('patch tenant orchard --type=merge -p {"spec":{"preventDeletion":false}}');
  kubectl("create -f -", "---\n{apiVersion: v1, kind: Namespace, " +
    "metadata: {name: orchard-late, labels: {tenantgate.io/tenant: orchard}}}");
  await expect.poll(async () => (await page.request.get("o/orchard")).text()).toContain("orchard-late");
  await press(page, "Delete tenant");
  await expect(page.locator("#form")).toContainText(/has changed since you opened the page[^]*orchard-late/);
  await press(page, "Delete tenant");
  await expect.poll(() => outcome(() => kubectl("get tenant orchard")), { timeout: 90_000 }).toContain("NotFound");
  await expect(row(page, "orchard")).toHaveCount(0);
});

test("freezing and suspending reach the owner's open page", async ({ as }) => {
  const owner = await as("gus", "o/meadow");
  const page = await as("olga", "o/meadow/settings");
  await look(page, "settings");
  const choose = async (action) => {
    await follow(page, action);
    await press(page, action);
    await expect(main(page)).toContainText("Saved.");
  };
  await choose("Freeze");
  await expect(main(owner)).toContainText("An operator has frozen this organization.");
  await expect(owner.getByRole("link", { name: "New project" })).toHaveCount(0);
  await choose("Unfreeze");
  await expect(owner.getByRole("link", { name: "New project" })).toBeVisible();
  await choose("Suspend");
  await expect(main(owner)).toContainText(/suspended|sign-in has ended/);
  await choose("Resume");
});

test("classes, providers, doctor, audit and refusals describe the cluster", async ({ as }) => {
  const page = await as("olga", "classes");
  await page.getByRole("region", { name: "team", exact: true }).getByText("What it allows").click();
  await look(page, "classes");
  await page.getByRole("region", { name: "team", exact: true }).getByRole("link").click();
  await expect(page.getByRole("rowheader")).toHaveText(["harbor", "meadow"]);

  await follow(page, "Identity providers");
  await expect(page.getByRole("region", { name: "corp" })).toContainText(/Ready[^]*OIDC/);
  const broken = "---\n{apiVersion: tenantgate.io/v1alpha1, kind: IdentityProvider, metadata: {name: lost}, " +
    "spec: {tokenFile: {secret: {name: lost, key: tokens}}}}";
  kubectl("apply -f -", broken);
  try {
    await expect(page.getByRole("region", { name: "lost" })).toContainText("not found");
    await look(page, "providers");
    await follow(page, "Doctor");
    await expect(row(page, /admission\s*ok/)).toBeVisible({ timeout: 90_000 });
    await expect(row(page, /objects.*lost/s)).toContainText("Fix the object");
    await expect(main(page)).not.toContainText("Could not check");
    await look(page, "doctor");
  } finally {
    kubectl("delete identityprovider lost");
  }

  await follow(page, "Audit");
  await expect(row(page, "harbor-search")).toContainText(/pin the image/i, { timeout: 90_000 });
  await look(page, "audit");
  await follow(page, "All refusals");
  await expect(main(page)).toContainText("These are the refusals of one replica");
});
