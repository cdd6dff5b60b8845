import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsIn, echo, office } from "../cli/office.js";
import { starterFolder } from "../starter/starter.js";

const page = readFileSync(new URL("../../docs/people.md", import.meta.url), "utf8");
const EXAMPLES = Object.fromEntries(
  [...page.matchAll(/^```yaml file=(\S+)\n(.*?)^```/gms)].map(([, ...file]) => file),
);

test("the manual's sign-off is decided by a token, and not by a name", async () => {
  const { cadre, json, dir } = commandsIn(starterFolder(EXAMPLES));
  const { value: run } = await json("run", "--graph", "sign-off", "--yes");
  const [{ id }] = run.pending;
  expect(readdirSync(join(dir, ".cadre/outbox"))).toHaveLength(1);
  expect(await cadre("answer", id, "sign", "--by", "cfo")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Only finance can decide"),
  });
  const { value: made } = await json("token", "create", "cfo");
  expect((await cadre("token", "list")).stdout).toMatch(new RegExp(`${made.id} +cfo +finance`));
  expect((await cadre("answer", id, "sign", "--token", made.token)).stdout).toBe("cfo chose to sign.\n");
  expect((await cadre("token", "revoke", made.id)).stdout).toBe("Revoked 1 token.\n");
  expect(await json("run", "--graph", "sign-off", "--token", made.token)).toMatchObject({
    status: 2,
    value: { error: { code: "unauthorized" } },
  });
});

test("revise has the call redrafted, and shows the new one", async () => {
  const content = [{ type: "text", text: "Good morning." }];
  const { cadre, json } = await office(
    { greet: echo("Oi.") },
    {
      files: { "cadre.yaml": "permissions: { ask: [desk.reply] }" },
      model: ({ tools }) => ({ calls: [{ tool: tools[0].function.name, args: { content } }] }),
    },
  );
  const { value: run } = await json("run", "--graph", "job");
  const revised = await cadre("revise", run.pending[0].id, "Be", "polite.", "--by", "ada");
  expect(revised).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/Good morning\..*ada asked for a change: Be polite\./s),
  });
  expect((await cadre("show", run.id)).stdout).toContain("ada (claimed)");
});
