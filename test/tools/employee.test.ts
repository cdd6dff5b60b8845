import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { call, company } from "../company.js";
import { stdio } from "./setup.js";

const { command, args } = stdio("legacy");
const servers = { s: { command, args } };
const agents = [{ name: "reader", description: "Reads.", tools: ["s.*"] }];

test("an employee reads a server's resources and prompts without approval", async () => {
  const reader = [
    call("s.list_resources"),
    call("s.read_resource", { uri: "doc://rules" }),
    call("s.list_prompts"),
    call("s.get_prompt", { name: "greet", arguments: { who: "Ada" } }),
    "Done.",
  ];
  const { cadre, model } = await company({ reader }, { agents, servers });
  expect(await cadre.run("Follow the rules.")).toMatchObject({ status: "succeeded", effects: [] });
  const replies = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
  expect(replies.map(({ text }) => text)).toEqual(
    ["doc://rules", "Be kind.", "greet", "Greet Ada."].map((text) => expect.stringContaining(text)),
  );
});

test("an image in a result stays as long as its run does", async () => {
  const content = [{ type: "image", mimeType: "image/png", data: btoa("pixels") }];
  const reader = () => [call("s.reply", { content }), "Done."];
  const { cadre, reopen } = await company({ reader: [...reader(), ...reader()] }, { agents, servers });
  const [older] = (await cadre.run({ request: "Draw.", id: "a@1", yes: true })).files;
  const [newer] = (await cadre.run({ request: "Draw.", id: "b@2", yes: true })).files;
  mkdirSync(join(dirname(dirname(older)), "100%"));
  // Another store knows neither run, and must leave their files alone.
  await (await reopen({ database: ":memory:" })).prune({ olderThan: "0s" });
  expect([older, newer].map(existsSync)).toEqual([true, true]);
  expect(await cadre.prune({ olderThan: "0s", keep: 1 })).toBe(1);
  expect([older, newer].map(existsSync)).toEqual([false, true]);
});

test("a server starts although its timeout is more than a timer can hold", async () => {
  const { cadre } = await company({}, { agents, servers: { s: { command, args, timeout: "30d" } } });
  expect(await cadre.tools(["s.reply"])).toHaveLength(1);
});
