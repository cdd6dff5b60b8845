import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { requestFor } from "../../src/cli/shortcuts.js";
import { call, company } from "../company.js";

const desk = { command: process.execPath, args: [join(import.meta.dirname, "servers/prompts.mjs")] };

const office = (script = {}) =>
  company(script, {
    agents: [{ name: "clerk", description: "Helps.", tools: ["desk.*"] }],
    files: {
      ".mcp.json": JSON.stringify({ mcpServers: { desk } }),
      "graphs/book.yaml": "steps: { book: { tool: desk.book } }",
    },
  });

test("a shortcut in a chat becomes the prompt's text, and any other message stays as it is", async () => {
  const { prompts } = (await office()).cadre;
  for (const [typed, request] of Object.entries({
    "/desk.triage_ticket 12": "Triage ticket 12 in a plain tone.",
    "/triage_ticket 12 very warm": "Triage ticket 12 in a very warm tone.",
    '/mcp__desk__triage_ticket tone=dry "A 7"': "Triage ticket A 7 in a dry tone.",
    "/desk:triage_ticket a=b": "Triage ticket a=b in a plain tone.",
    "/var/log is full": "/var/log is full",
    "/report.pdf is missing": "/report.pdf is missing",
  }))
    expect(await requestFor(prompts, typed)).toBe(request);
  await expect(requestFor(prompts, "/desk.triage_ticket")).rejects.toThrow('needs the argument "id"');
  await expect(requestFor(prompts, "/desk.triage_tikcet 1")).rejects.toThrow(
    'Did you mean "desk.triage_ticket"?',
  );
});

test.each([
  ["Use the desk's Triage Ticket prompt on 12.", "user"],
  ["用triage_ticket处理12号", "user"],
  ["Look at ticket 12.", "tool"],
])(
  "a prompt that an employee fetches is the user's word only if the user named it: %s",
  async (request, role) => {
    const fetch = call("desk.get_prompt", { name: "triage_ticket", arguments: { id: "12" } });
    const { cadre, model } = await office({ clerk: [fetch, { text: "Done." }] });
    await cadre.run(request);
    expect(model.requests[1].messages.at(-1).role).toBe(role);
  },
);

test("a call that needs an account connected shows the link, waits, and is then made", async () => {
  const { cadre, dir } = await office();
  await expect(cadre.callTool("desk.book", {})).rejects.toThrow("https://desk.example/connect");
  let run = await cadre.run({ graph: "book", yes: true });
  for (const connected of [false, true]) {
    expect(run.pending).toMatchObject([
      { question: expect.stringContaining("Open https://desk.example/connect") },
    ]);
    if (connected) writeFileSync(join(dir, "connected"), "");
    await cadre.decide(run.pending[0].id, { action: "answer", answer: "yes" });
    run = await cadre.resume(run.id);
  }
  expect(run).toMatchObject({ status: "succeeded", text: "Booked.", effects: [{ status: "done" }] });
});
