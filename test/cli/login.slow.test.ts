import { expect, test } from "vitest";
import { agent, folder } from "../org/folder.js";
import { protectedServer } from "../stand-ins/oauth.js";
import { commandsIn } from "./office.js";

test("logs in by a browser on this machine or by a pasted address, and logs out", async () => {
  const notes = await protectedServer();
  const { start, cadre } = commandsIn(
    folder({
      "agents/a.md": agent("tools: [notes.*]"),
      ".mcp.json": JSON.stringify({ mcpServers: { notes: { url: notes.url } } }),
    }),
  );
  async function begin() {
    const login = start("login", "notes");
    const [url] = await login.says(/http:\S+(?=\n)/);
    return { ...login, returnedTo: await notes.browse(url) };
  }

  const near = await begin();
  expect((await fetch(new URL("/favicon.ico", near.returnedTo))).status).toBe(404);
  expect(await (await fetch(near.returnedTo)).text()).toContain("connected to notes");
  expect(await near.ended).toMatchObject({ status: 0, stdout: "Logged in to notes.\n" });
  expect((await cadre("tools", "call", "notes.whoami")).stdout).toBe("ada with [secret]\n");
  expect((await cadre("logout", "notes")).stdout).toContain("revoked");
  expect((await cadre("login")).stdout).toMatch(/notes +not connected/);

  const far = await begin();
  far.child.stdin.write(`${far.returnedTo}\n`);
  expect((await far.ended).status).toBe(0);
  expect((await cadre("login")).stdout).toMatch(/notes +connected/);
}, 120_000);
