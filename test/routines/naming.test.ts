import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { plan } from "../company.js";
import { books } from "./books.js";

const REQUEST = "Mail ada@example.com what is owed.";
const clerk = () =>
  plan([
    { id: "read", tool: "shop.query", with: { sql: "select 1 from owed where name = 'Dunmore'" } },
    { id: "send", tool: "post.send", needs: ["read"], with: { to: "ada@example.com" } },
  ]);

test("a person renames an input and makes one of a fixed value, after a preview that writes nothing", async () => {
  const { cadre, save, later, asked, sent } = await books({ clerk }, () => []);
  const { id } = await cadre.run({ request: REQUEST, yes: true });
  const preview = await cadre.save(id, { name: "routine", preview: true });
  expect([preview.inputs, existsSync(preview.path)]).toEqual([{ to: "ada@example.com" }, false]);

  const inputs = { reader: "ada@example.com", customer: "Dunmore" };
  expect((await save(REQUEST, { inputs })).inputs).toEqual(inputs);
  await later({ inputs: { reader: "bo@example.com", customer: "O'Brien" } });
  expect([asked, sent]).toEqual([
    [{ sql: "select 1 from owed where name = 'O''Brien'" }],
    [{ to: "bo@example.com" }],
  ]);
});

test.each([
  [{ customer: "Harlow" }, 'No step holds "Harlow"'],
  [{ to: "Dunmore" }, "stands for another value"],
  [{ "a b": "Dunmore" }, "cannot name an input"],
])("%j is refused", async (inputs, message) => {
  const { save } = await books({ clerk }, () => []);
  await expect(save(REQUEST, { inputs })).rejects.toThrow(message);
});
