import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openOffice } from "../http/office.js";
import { protectedServer } from "../stand-ins/oauth.js";
import { shows } from "./browser.js";
import { CHROMIUM, launch } from "./chromium.js";

test.skipIf(!existsSync(CHROMIUM))(
  "connects a server, disconnects it, and makes a prompt the request",
  async () => {
    const notes = await protectedServer();
    const desk = {
      command: process.execPath,
      args: [join(import.meta.dirname, "../tools/servers/prompts.mjs")],
    };
    const files = { ".mcp.json": JSON.stringify({ mcpServers: { desk, notes: { url: notes.url } } }) };
    const [browser, office] = await Promise.all([launch(), openOffice({}, files)]);
    onTestFinished(async () => void (await Promise.all([browser.close(), office.close()])));
    const page = await browser.newPage();
    const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
    await page.goto(`${office.server.url}/#token=${office.server.token}`);

    await press("desk.triage_ticket");
    await page.getByLabel("id", { exact: true }).fill("12");
    await press("Use as the request");
    await expect
      .poll(() => page.getByLabel("Request").inputValue(), { timeout: 20_000 })
      .toBe("Triage ticket 12 in a plain tone.");

    await page.getByRole("link", { name: "Organisation" }).click();
    notes.refuses = true;
    await press("Connect notes");
    await shows(page.getByRole("alert"), "Ada said no");
    notes.refuses = false;
    await press("Connect notes");
    await page.getByRole("button", { name: "Disconnect notes" }).waitFor();
    expect(page.url()).toBe(`${office.server.url}/#/organisation`);
    expect((await office.cadre.callTool("notes.whoami", {})).text).toContain("ada");
    await press("Disconnect notes");
    await shows(page.getByRole("main"), "Not connected");
  },
  120_000,
);
