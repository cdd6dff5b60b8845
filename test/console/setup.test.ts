import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../src/http/server.js";
import { openCadre } from "../../src/index.js";
import { agent, folder } from "../org/folder.js";
import { shows, withConsole } from "./browser.js";

const RULE = "Never send anything to rival.example.";
const visit = withConsole({}, { "agents/loner.md": agent("tools: [data.qeury]") });

test("with no model and a broken server, the first page says so in its own terms", async () => {
  const { page, button } = await visit();
  const desk = {
    command: process.execPath,
    args: [join(import.meta.dirname, "../tools/servers/prompts.mjs")],
  };
  const dir = folder({
    "agents/solo.md": agent("tools: [desk.sned]"),
    ".mcp.json": JSON.stringify({ mcpServers: { desk, ledger: { command: "no-such-program" } } }),
  });
  const cadre = await openCadre({ dir, env: { PATH: process.env.PATH } });
  const server = await listen(cadre, await cadre.serve(), { port: 0 });
  onTestFinished(() => server.close().then(() => cadre.close()));
  await page.goto(`${server.url}/#token=${server.token}`);
  const notice = page.getByRole("region", { name: "Set-up" });
  await shows(
    notice,
    /No model is set.*OPENAI_API_KEY.*The connection to ledger does not work.*no-such-program/s,
  );
  expect(await notice.textContent()).not.toMatch(/ --\w|`--|`cadre /);

  await notice.getByRole("link").click();
  await Promise.all([page.waitForResponse("**/api/doctor"), button("Check everything").click()]);
  await shows(page.getByRole("listitem"), /warning.*There is no tool "desk.sned", which solo is given/);
});

test("the page shows who gets which entries, and an old rule is never left out", async () => {
  const { office, page, open, button } = await visit();
  await open("memory");
  await button("Add an entry").click();
  await page.getByLabel("Entry", { exact: true }).fill(RULE);
  await button("Add").click();
  const entry = (text: string) => page.locator(".entries > li", { hasText: text });
  await shows(entry(RULE), /Given to mailer.*Added by a person/);
  await office.cadre.memory.add(`Our auditor is Okafor, ${"of whom more is known, ".repeat(4)}`);
  for (let n = 0; n < 23; n++)
    await office.cadre.memory.add(`Customer ${n} ${"likes a short letter, ".repeat(4)}`);
  await page.reload();
  await shows(page.getByRole("region", { name: "Who gets what" }), /mailer.*gets \d+ of 25/);
  await shows(entry(RULE), "Given to mailer");
  await shows(entry("Okafor"), "Left out for mailer");
  await page.getByLabel("A request to try").fill("Write to the auditor.");
  await button("See what it gets").click();
  await shows(entry("Okafor"), "Given to mailer");

  await open("memory");
  await entry("Okafor").getByRole("button", { name: "Always give" }).click();
  await shows(page.locator("section", { hasText: "Standing rules," }), "Okafor");
  await entry("Okafor").getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Entry", { exact: true }).fill("Our auditor is Bo.");
  await button("Save").click();
  await shows(page.locator("section", { hasText: "Standing rules," }), "is Bo");
  await entry("is Bo").getByRole("button", { name: "Forget" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Forget" }).click();
  await entry("is Bo").waitFor({ state: "detached" });
  expect(await office.cadre.memory.list()).toHaveLength(24);
});

test("the chart nests the teams, and shows an agent on none, a misspelt tool and one that a fault keeps out", async () => {
  const { office, page, open } = await visit();
  office.write("graphs/typo.yaml", "steps: [");
  office.write("agents/newcomer.md", agent());
  await expect.poll(() => office.service.unloaded, { timeout: 30_000 }).toHaveLength(1);
  await open("organisation");
  await page.reload();
  const team = page.getByRole("list", { name: "The team of operations" });
  await team.waitFor();
  expect(await team.locator("header b").allTextContents()).toEqual(["stock-clerk", "courier"]);
  await shows(
    page.locator("section", { hasText: "On no team" }),
    /loner.*data\.qeury: there is no such tool/,
  );
  await shows(page.getByRole("status"), 'Did you mean "data.query"?');
  await shows(page.locator("section", { hasText: "Not in use yet" }), "newcomer");
});
