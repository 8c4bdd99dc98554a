import { expect, fill, follow, kubectl, look, main, outcome, press, row, test } from "./fixtures.js";

const canMilo = (request) =>
  outcome(() => kubectl(`auth can-i ${request} --as=milo --as-group=tenant:harbor --as-group=system:authenticated`));

test("a project is created by keyboard, appears in another browser, and is deleted by name", async ({ as }) => {
  const watcher = await as("milo", "o/harbor");
  const page = await as("hana");
  await look(page, "organizations");
  await page.getByRole("link", { name: /harbor owner/ }).click();
  await look(page, "projects");
  await page.getByRole("link", { name: "New project" }).press("Enter");

  await page.getByLabel("Name").pressSequentially("Not_valid");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/lower/);
  await expect(page.getByLabel("Name")).toHaveAttribute("aria-invalid", "true");
  await expect(page.getByLabel("Name")).toHaveValue("Not_valid");
  await expect(page.getByLabel("Name")).toBeFocused();
  await look(page, "new-project-refused");

  await fill(page, { name: "docs" });
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "YAML" })).toContainText("kind: Project");
  expect(outcome(() => kubectl("get namespace harbor-docs"))).toContain("NotFound");
  await press(page, "Create project");
  await expect(row(page, "harbor-docs")).toContainText("hana");
  await expect(row(watcher, "harbor-docs")).toBeVisible({ timeout: 8000 }); // sooner than the periodic refresh

  await follow(page, "docs");
  await follow(page, "Delete project");
  await fill(page, { confirm: "dogs" });
  await press(page, "Delete project");
  await expect(page.getByLabel("to confirm")).toHaveAccessibleDescription('That is not "docs".');
  await press(page, "Show YAML");
  await expect(page.getByRole("region", { name: "YAML" })).toContainText("Remove the Namespace");
  await look(page, "delete-project");
  expect(kubectl("get namespace harbor-docs -o=jsonpath={.status.phase}")).toBe("Active");
  await fill(page, { confirm: "docs" });
  await press(page, "Delete project");
  await expect(row(watcher, "harbor-docs").filter({ hasText: "active" })).toHaveCount(0);
});

test("an organization is created and deleted", async ({ as }) => {
  const page = await as("hana");
  await follow(page, "New organization");
  await fill(page, { name: "rocket" });
  await look(page, "new-organization");
  await press(page, "Create organization");
  await expect(main(page)).toContainText("There is no project yet.");
  await look(page, "projects-empty");
  await follow(page, "New project");
  await fill(page, { name: "web" });
  await press(page, "Create project");
  await expect(row(page, /rocket\w+-web/)).toBeVisible();
  await follow(page, "web");
  await follow(page, "Delete project");
  await fill(page, { confirm: "web" });
  await press(page, "Delete project");
  await expect(main(page)).toContainText("There is no project yet.", { timeout: 90_000 });
  await follow(page, "Delete organization");
  await fill(page, { confirm: "rocket" });
  await press(page, "Delete organization");
  await expect(page.getByRole("heading", { name: "Organizations" })).toBeVisible();
  await expect.poll(() => kubectl("get tenants -l tenantgate.io/name=rocket -o=name"), { timeout: 90_000 }).toBe("");
});

test("roles and owners are given and taken, in the organization and in a project", async ({ as }) => {
  const page = await as("hana", "o/harbor/people");
  await follow(page, "Add people");
  await fill(page, { name: "milo", role: "ClusterRole/view" });
  await press(page, "Show YAML");
  await expect(page.getByRole("region", { name: "YAML" })).toContainText("kind: RoleBinding");
  await look(page, "add-people");
  await press(page, "Add");
  await expect(row(page, "milo")).toContainText("view");
  await expect.poll(() => canMilo("list pods -n harbor-billing")).toMatch(/^yes/);
  await look(page, "people");

  await follow(page, "Remove hana as owner");
  await press(page, "Remove");
  await expect(page.getByRole("alert")).toContainText(/owner/);
  await look(page, "remove-refused");
  await page.goBack();
  await follow(page, "Remove milo as view");
  await press(page, "Remove");
  await expect(row(page, "milo")).toHaveCount(0);

  // Two people add an owner at the same time, and both additions hold.
  const operator = await as("olga", "o/harbor/projects/harbor-billing/add");
  await page.goto("o/harbor/projects/harbor-billing/add");
  await fill(page, { kind: "Group", name: "<b>finance</b>", role: "owner" });
  await fill(operator, { name: "nia", role: "owner" });
  await Promise.all([press(page, "Add"), press(operator, "Add")]);
  await expect(row(page, "nia")).toBeVisible();
  await expect(row(page, "<b>finance</b>")).toContainText("Group");
  await look(page, "project");
  await follow(page, "Remove <b>finance</b> as owner");
  await press(page, "Remove");
  await expect(page.getByRole("region", { name: "Owners" }).getByRole("rowheader")).toHaveText(["nia"]);
});

test("a share makes a project appear for the guest, until it is deleted", async ({ as }) => {
  const guest = await as("gus", "o/harbor");
  const page = await as("hana", "o/harbor/sharing");
  await follow(page, "New share");
  await fill(page, { name: "shop", tenant: "No Such!", project: "harbor-shop", until: "2099-01-31" });
  await press(page, "Share");
  await expect(page.getByLabel("With tenant")).toHaveAttribute("aria-invalid", "true");
  await look(page, "new-share");
  await fill(page, { tenant: "meadow" });
  await press(page, "Share");
  await expect(page.getByRole("region", { name: "shop" })).toContainText(/Ready[^]*1 Feb 2099/);
  await expect(row(guest, "harbor-shop")).toBeVisible();
  await look(page, "sharing");
  await follow(page, "Delete shop");
  await fill(page, { confirm: "shop" });
  await press(page, "Delete share");
  await expect(row(guest, "harbor-shop")).toHaveCount(0);
});

test("quota, class and policies show what is in force", async ({ as }) => {
  const page = await as("hana", "o/harbor/quota");
  const cpu = page.getByRole("region", { name: "requests.cpu" });
  await expect(cpu).toContainText("3.4 of 4");
  await expect(cpu.getByRole("listitem")).toHaveText(["shop 2", "search 1", "billing 0.4"]);
  await look(page, "quota");
  kubectl("-n harbor-shop scale deployment app --replicas=5");
  await expect(cpu).toContainText("shop 2.5");
  kubectl("-n harbor-shop scale deployment app --replicas=4");

  await follow(page, "Class");
  await expect(main(page)).toContainText(/class team[^]*example.com\/harbor/);
  await look(page, "class");
  await follow(page, "Policies");
  await expect(page.getByRole("region", { name: "Rego policies" })).toContainText(/pinned-images\s*Ready/);
  await expect(page.getByRole("region", { name: "Role templates" })).toContainText(/event-reader\s*Ready/);
  await page.getByText("YAML").first().click();
  await look(page, "policies");
  await page.goBack();
  await page.reload();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Class");
});

test("why, who can and the refusals are about the owner's own tenant", async ({ as }) => {
  const page = await as("hana", "o/harbor/why");
  const answer = page.getByRole("region", { name: "Answer" });
  await fill(page, { verb: "create", resource: "deployments", project: "harbor-shop", user: "milo", groups: "crew" });
  await press(page, "Ask");
  await expect(answer).toContainText(/Allowed[^]*RoleBinding "harbor-shop\/crew"[^]*own space/);
  await look(page, "why");
  await fill(page, { project: "harbor-billing" });
  await press(page, "Ask");
  await expect(answer).toContainText(/Refused[^]*Only the groups crew were counted/);
  await fill(page, { user: "olga", of: "system" });
  await press(page, "Ask");
  await expect(answer).toContainText('Nothing that tenant "harbor" has granted');
  await page.goto("o/harbor/why?verb=get&resource=pods&project=acme-web");
  await expect(page.getByLabel("Project", { exact: true })).toHaveAttribute("aria-invalid", "true");

  await follow(page, "Who can?");
  await fill(page, { project: "harbor-search" });
  await press(page, "Ask");
  await expect(row(page, "hana")).toContainText("ownership");
  await expect(row(page, "meadow")).toContainText("search-for-meadow");
  await expect(page.getByRole("table")).not.toContainText(/olga|system:masters/);
  await look(page, "who-can");

  await follow(page, "Refusals");
  await expect(main(page)).toContainText("These are the refusals of one replica");
  outcome(() => kubectl("-n harbor-billing get secrets --as=milo --as-group=tenant:harbor"));
  outcome(() => kubectl("-n harbor-billing get leases --as=stranger --as-group=tenant:acme"));
  outcome(() => kubectl("-n harbor-shop run miner --image=evil.example.com/miner --as=hana --as-group=tenant:harbor"));
  await expect(page.getByRole("listitem").filter({ hasText: "miner" })).toContainText(/Reason[^]*Fix/);
  await expect(page.getByRole("listitem").filter({ hasText: "list secrets" })).toContainText(/NoGrant[^]*milo/);
  await expect(main(page)).not.toContainText("stranger");
  await look(page, "refusals");
});

test("a replica without the webhooks shows the refusals that passed through it", async ({ as }) => {
  const other = process.env.OTHER_REPLICA_URL;
  const page = await as("hana", `${other}o/harbor/people`);
  await follow(page, "Remove hana as owner");
  await press(page, "Remove");
  await expect(page.getByRole("alert")).toBeVisible();
  await follow(page, "Refusals");
  await expect(page.getByRole("listitem").filter({ hasText: "tenants.tenantgate.io harbor" })).toContainText("Fix");
});

test("offline, a page says so, and a form keeps its input", async ({ as }) => {
  const page = await as("hana", "o/harbor/new-project");
  await fill(page, { name: "later" });
  await page.context().setOffline(true);
  await expect(page.getByRole("status")).toContainText("cannot reach the cluster", { useInnerText: true });
  await press(page, "Create project");
  await expect(page.getByRole("alert")).toContainText("send the form again");
  await look(page, "offline");
  await page.context().setOffline(false);
  await expect(page.locator("#offline")).toBeHidden();
  await expect(page.getByLabel("Name")).toHaveValue("later");
});
