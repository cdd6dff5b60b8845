import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../src/http/server.js";
import { shows, withConsole } from "./browser.js";

const visit = withConsole(
  {},
  {
    "cadre.yaml": "people: { lead: { roles: [operator] } }",
    "graphs/open.yaml": "steps: { day: { ask: Which day? } }",
  },
);

test("a session outlasts a restart of the server, and a link from an earlier start", async () => {
  const { office, page, open } = await visit();
  const restarted = await listen(office.cadre, office.service, { port: 0 });
  onTestFinished(restarted.close);
  await page.route("**/api/**", async (route) => {
    const url = route.request().url().replace(office.server.url, restarted.url);
    const { origin: _, ...headers } = await route.request().allHeaders();
    await route
      .fetch({ url, headers })
      .then((response) => route.fulfill({ response }))
      .catch(() => {});
  });
  await page.goto(`${office.server.url}/#token=${office.server.token}`);
  await shows(page.getByRole("status"), "You are still signed in");
  await open("runs");
  await page.reload();
  await page.getByText("No runs yet").waitFor();
});

test("a session ends on signing out, and with a new CADRE_TOKEN", async () => {
  const { office, page, button } = await visit();
  const headers = { Authorization: `Bearer ${await page.evaluate('localStorage.getItem("cadre.token")')}` };
  const statusAt = async ({ url }: { url: string }) => (await fetch(`${url}/api/me`, { headers })).status;
  const other = await listen(office.cadre, office.service, { port: 0, token: "a-new-token" });
  onTestFinished(other.close);
  expect([await statusAt(office.server), await statusAt(other)]).toEqual([200, 401]);
  expect(await (await office.ask("/api/session", { method: "POST", headers })).json()).toEqual({});
  await button("Sign out").click();
  await expect.poll(() => statusAt(office.server), { timeout: 30_000 }).toBe(401);
});

test("a person who is signed out is told why, and comes back to their page and their text", async () => {
  const { office, page, open } = await visit();
  const { people } = office.cadre;
  const link = async () => `${office.server.url}/#token=${(await people.createToken("lead")).token}`;
  await page.goto(await link());
  await shows(page.locator(".brand"), "lead");
  const { id } = await office.reach({ graph: "open" }, "waiting");
  await open(`runs/${id}`);
  await page.getByLabel("Your answer").fill("Friday, I think");
  await people.revoke("lead");
  await shows(page.getByRole("status"), "your token was revoked");

  const tab = await page.context().newPage();
  await tab.goto(await link());
  expect(await tab.getByLabel("Your answer").inputValue()).toBe("Friday, I think");
  expect(tab.url()).toContain(`#/runs/${id}`);
});
