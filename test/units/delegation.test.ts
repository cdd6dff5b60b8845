import { expect, test } from "vitest";
import { call, company, plan, STOCK } from "../company.js";

const readsStock = {
  operations: [plan([{ agent: "clerk", task: "List the stock." }])],
  clerk: [call("shop.stock"), "${{ results.r1 }}"],
};

const mailsStock = {
  ...readsStock,
  director: [
    plan([
      { agent: "operations", task: "List the stock." },
      { agent: "communications", task: "Mail it.", needs: ["operations"], effects: "required" },
    ]),
  ],
  communications: [plan([{ agent: "mailer", task: "Mail it." }])],
  mailer: [call("post.send", { to: "a@ours.com", table: "${{ inputs.operations }}" }), "Mailed."],
};

test("takes a request through three levels, and carries the table by reference", async () => {
  const { cadre, model } = await company({
    director: [plan([{ agent: "operations", task: "List the stock." }])],
    ...readsStock,
  });
  const run = await cadre.run("What is in stock?");
  expect(run).toMatchObject({ status: "succeeded", output: STOCK, usage: { modelCalls: 4 } });
  model.assertDone();
});

test("waits for an approval at the third level, and goes on in another Cadre", async () => {
  const { cadre, reopen, model, sent } = await company(mailsStock);
  const waiting = await cadre.run("Mail me the stock.");
  expect(waiting).toMatchObject({
    status: "waiting",
    pending: [{ agent: "mailer", tool: "post.send", args: { table: STOCK } }],
  });
  expect(sent).toEqual([]);
  await cadre.close();

  const later = await reopen();
  await later.decide(waiting.pending[0].id, { action: "approve" }, "ada");
  expect(await later.resume(waiting.id)).toMatchObject({
    status: "succeeded",
    output: "Mailed.",
    decisions: [{ by: "ada" }],
  });
  expect(sent).toEqual([{ to: "a@ours.com", table: STOCK }]);
  model.assertDone();
});

test("runs a written graph with no model", async () => {
  const steps = {
    stock: { agent: "operations/clerk", tool: "shop.stock" },
    mail: {
      agent: "communications/mailer",
      tool: "post.send",
      forEach: "steps.stock.output",
      with: { sku: "${{ item.sku }}" },
    },
  };
  const { cadre, sent } = await company(
    {},
    { graphs: [{ name: "each", description: "Mails each.", steps }] },
  );
  const { id, pending, error } = await cadre.run({ graph: "each" });
  expect(error).toBeUndefined();
  await cadre.decide(pending[0].id, { action: "approve", except: [1] });
  expect(await cadre.resume(id)).toMatchObject({
    status: "succeeded",
    output: [null, "Sent mail 1."],
    usage: { modelCalls: 0 },
  });
  expect(sent).toEqual([{ sku: "B-2" }]);
});

test("numbers its events, and finishes each start", async () => {
  const { cadre } = await company(mailsStock);
  const events = [];
  for await (const event of cadre.stream({ request: "Mail me the stock.", yes: true })) events.push(event);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  const count = (ending: string) => events.filter(({ type }) => type.endsWith(ending)).length;
  expect(count(".started")).toBe(count(".finished"));
  expect(events.at(-1)).toMatchObject({ type: "run.finished", status: "succeeded" });
});
