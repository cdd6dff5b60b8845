import { expect, test } from "vitest";
import { company } from "../company.js";
import { connect, MAIL, overHttp, served } from "./client.js";

test("offers each graph as a prompt, which starts nothing", async () => {
  const { cadre } = await company({}, { graphs: [MAIL] });
  const { client } = await served(cadre);
  expect((await client.listPrompts()).prompts).toMatchObject([
    {
      name: "mail",
      arguments: [
        { name: "to", required: true },
        { name: "copies", required: false },
      ],
    },
  ]);
  const { messages } = await client.getPrompt({
    name: "mail",
    arguments: { to: "a@example.com", copies: "2" },
  });
  expect(messages[0].content).toMatchObject({
    text: expect.stringContaining('run_mail once, with the arguments {"to":"a@example.com","copies":2}'),
  });
  await expect(client.getPrompt({ name: "mail", arguments: { to: "" } })).rejects.toThrow(
    'needs the input "to"',
  );
  await expect(client.getPrompt({ name: "mial" })).rejects.toThrow('Did you mean "mail"?');
  expect(await cadre.runs()).toEqual([]);
});

test("offers the files of a client's runs as resources, and those of no other run", async () => {
  const steps = {
    note: { tool: "files.write", with: { path: "out/备注 1.md", content: "你好" } },
    sheet: {
      needs: "note",
      tool: "report.export",
      with: { name: "rows", format: "xlsx", table: [{ a: 1 }] },
    },
  };
  const { cadre } = await company(
    {},
    {
      agents: [{ name: "clerk", description: "Writes.", tools: ["files.write", "report.export"] }],
      graphs: [{ name: "write", description: "Writes.", steps }],
      config: { permissions: { allow: ["files.write", "report.export"] } },
    },
  );
  const { client, call, listener } = await served(cadre);
  const { structuredContent: run } = await call("run_write");
  const { resources } = await client.listResources();
  expect(
    resources.map(({ uri }) => uri),
    run.error?.message,
  ).toEqual(run.resources);
  const [note, sheet] = await Promise.all(
    resources.map(async ({ uri }) => (await client.readResource({ uri })).contents[0] as any),
  );
  expect(note).toMatchObject({ text: "你好", mimeType: "text/markdown" });
  expect(Buffer.from(sheet.blob, "base64").subarray(0, 2).toString()).toBe("PK");

  expect((await (await connect(overHttp(listener))).client.listResources()).resources).toEqual([]);
  const other = await cadre.run({ graph: "write" });
  for (const uri of [
    run.resources[0].replace(run.id, other.id),
    `cadre://runs/${run.id}/files/9/x`,
    "file:///a",
  ])
    await expect(client.readResource({ uri })).rejects.toMatchObject({ code: -32002 });
});

test("does not call a graph read-only if a graph that it calls writes", async () => {
  const outer = { name: "outer", steps: { inner: { graph: "mail", with: { to: "ann" } } } };
  const { client } = await served((await company({}, { graphs: [MAIL, outer] })).cadre);
  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === "run_outer").annotations).toMatchObject({ readOnlyHint: false });
});
