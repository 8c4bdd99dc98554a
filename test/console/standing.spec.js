import { expect, fill, follow, look, main, menu, press, row, test } from "./fixtures.js";

const ownersPages = [
  "o/harbor/new-project", "o/harbor/delete", "o/harbor/people/add", "o/harbor/sharing", "o/harbor/sharing/new",
  "o/harbor/policies", "o/harbor/who-can", "o/harbor/projects/harbor-search/delete",
];
const operatorsPages = [
  "tenants", "new-tenant", "classes", "providers", "refusals", "doctor?run", "audit?run", "o/harbor/settings",
  "o/harbor/settings/suspend", "o/harbor/settings/offboard",
];

async function expectRefused(page, addresses) {
  for (const address of addresses) {
    expect((await page.request.get(address)).status(), address).toBe(403);
  }
}

test("a member sees the organization, and is offered no owner's action", async ({ as }) => {
  const page = await as("milo", "o/harbor/");
  await expect(menu(page)).toHaveText(["Projects", "People", "Quota", "Class", "Why?", "Refusals", "Kubeconfig"]);
  await expect(page.locator(".actions a")).toHaveCount(0);
  await follow(page, "People");
  await expect(row(page, "hana")).toBeVisible();
  await expect(main(page)).toContainText("You may not see who has a role here.");
  await expect(page.getByRole("link", { name: /Remove|Add people/ })).toHaveCount(0);
  await look(page, "member-people");
  await follow(page, "Quota");
  await expect(page.getByRole("region", { name: "requests.cpu" }).getByRole("listitem")).toHaveText([/shop/, /Others/]);
  await follow(page, "Class");
  await expect(main(page)).toContainText("docker.io/library");

  await follow(page, "Why?");
  await expect(page.getByLabel("User")).toHaveCount(0);
  await fill(page, { project: "harbor-shop" });
  await press(page, "Ask");
  await expect(page.getByRole("region", { name: "Answer" })).toContainText("milo may list pods");
  await fill(page, { project: "harbor-billing" });
  await press(page, "Ask");
  await expect(page.getByRole("region", { name: "Answer" })).toContainText(/Refused[^]*An owner creates a RoleBinding/);
  await follow(page, "Refusals");
  await expect(main(page)).not.toContainText("hana");
  await expectRefused(page, [...ownersPages, ...operatorsPages]);
  await page.goto("o/harbor/sharing");
  await look(page, "refused");
});

test("a guest sees only what is shared", async ({ as }) => {
  const page = await as("gus");
  await page.getByRole("link", { name: /harbor guest/ }).click();
  await expect(page.getByRole("rowheader")).toHaveText(["search"]);
  await expect(menu(page)).toHaveText(["Projects", "Why?", "Refusals", "Kubeconfig"]);
  await look(page, "guest-projects");
  await follow(page, "Why?");
  await press(page, "Ask");
  await expect(page.getByRole("region", { name: "Answer" })).toContainText(/Allowed[^]*search-for-meadow/);
  await follow(page, "Refusals");
  await expect(main(page)).toContainText("Nothing was refused.");
  await follow(page, "Kubeconfig");
  await expect(main(page)).toContainText("/tenants/harbor");
  await expectRefused(page, [...ownersPages, "o/harbor/people", "o/harbor/quota", "o/harbor/class"]);
});

test("what a user may not know of looks like what does not exist", async ({ as }) => {
  const page = await as("gus");
  const seen = async (address, name) => {
    const response = await page.goto(address + name);
    return `${response.status()} ${(await main(page).innerText()).replaceAll(name, "NAME")}`;
  };
  expect(await seen("o/", "acme")).toBe(await seen("o/", "nowhere"));
  expect(await seen("o/harbor/projects/", "harbor-shop")).toBe(await seen("o/harbor/projects/", "harbor-none"));
  await expectRefused(page, operatorsPages);
});
