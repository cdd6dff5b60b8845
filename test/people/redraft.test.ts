import { expect, test } from "vitest";
import { call, STOCK } from "../company.js";
import { firm, send } from "./firm.js";

const revise = (feedback: string) => ({ action: "revise", feedback }) as const;
const said = (request: any) => request.messages.at(-1).text;

test("the model reads what to change, and the new call asks the same approvers again", async () => {
  const { cadre, model, sent, decide } = await firm({
    rule: { with: { to: "ann" }, approvers: ["cfo"] },
    script: {
      mailer: [
        call("post.send", { to: "ann", cc: "bo", text: "Pay up." }),
        call("post.send", { text: "Please pay." }),
        call("post.send", { to: "anna", cc: null }),
        "Sent.",
      ],
    },
  });
  const first = await cadre.run({ agent: "mailer", request: "Chase Ann.", yes: true });
  const second = await decide(first, "cfo", revise("Be polite."));
  expect(said(model.requests[1])).toMatch(/Chase Ann\..*Pay up\..*Be polite\./s);
  expect(second.pending).toMatchObject([
    { args: { to: "ann", cc: "bo", text: "Please pay." }, reason: "cfo asked for a change: Be polite." },
  ]);
  await expect(decide(first, "cfo")).rejects.toMatchObject({ code: "conflict" });

  const third = await decide(second, "cfo", revise("It is Anna, and no copy."));
  expect([sent, third.pending[0].approvers]).toEqual([[], ["cfo"]]);
  const done = await decide(third, "cfo");
  expect(sent).toEqual([{ to: "anna", text: "Please pay." }]);
  expect(done.decisions.map(({ action }) => action)).toEqual(["revise", "revise", "approve"]);
  expect(said(model.requests.at(-1))).toContain('"to":"anna"');
  model.assertDone();
});

test("one model call redrafts a whole batch, and each row keeps its own values", async () => {
  const script = { mailer: [call("post.send", { text: "Kindly pay ${{ inputs.part2 }}." })] };
  const { cadre, model, sent, reopen, as, decide } = await firm({ script });
  const run = await decide(await cadre.run({ graph: "batch" }), "cfo", revise("Say kindly."));
  expect(said(model.requests[0])).toContain("${{ inputs.part2 }} stands for each row's own item.sum");
  expect(run.pending).toHaveLength(1);
  const other = await reopen();
  await other.decide(run.pending[0].id, { action: "approve", except: [3] }, await as("cfo"));
  expect((await other.resume(run.id)).status).toBe("succeeded");
  expect(sent).toEqual([
    { to: "ann", subject: "Overdue", text: "Kindly pay 40." },
    { to: "bo", subject: "Overdue", text: "Kindly pay 7." },
  ]);
  model.assertDone();
});

test("one row of a batch can be redrafted by itself", async () => {
  const { cadre, model, as } = await firm({
    script: { mailer: [call("post.send", { text: "You owe 6." })] },
  });
  const run = await cadre.run({ graph: "batch" });
  await cadre.decide(run.pending[0].items[1].id, revise("One less."), await as("cfo"));
  const { pending } = await cadre.resume(run.id);
  expect(said(model.requests[0])).toContain("You owe 7.");
  expect(pending).toMatchObject([{ items: [{}, {}] }, { args: { to: "bo", text: "You owe 6." } }]);
});

test("a table stays a handle, so the model does not retype it", async () => {
  const steps = {
    stock: { agent: "operations/clerk", tool: "shop.stock" },
    send: send({ text: "Stock:\n${{ steps.stock.text }}", rows: "${{ steps.stock.output }}" }),
  };
  const { cadre, model, decide } = await firm({
    graphs: [{ name: "stock", steps }],
    script: { mailer: [call("post.send", { rows: "${{ inputs.part1 }}", text: "As attached." })] },
  });
  const run = await decide(
    await cadre.run({ graph: "stock" }),
    "cfo",
    revise("Leave the table out of the text."),
  );
  expect(said(model.requests[0])).toMatch(/"rows": "\$\{\{ inputs\.part\d }}"/);
  expect(run.pending[0].args).toEqual({ text: "As attached.", rows: STOCK });
});

test.each([
  ["I cannot change an attachment.", "I cannot change an attachment."],
  [call("post.send", { to: "rival" }), "deny rule"],
  [call("post.send", { to: "ann" }), "the same call"],
  [call("post.send", { to: "${{ inputs.nothing }}" }), "There is no inputs.nothing"],
  [new Error("The model is gone."), "The model is gone."],
])("a change that cannot be made asks again, and says so (%#)", async (reply, problem) => {
  const permissions = { deny: [{ tool: "post.send", with: { to: "rival" } }] };
  const { cadre, sent, decide } = await firm({ script: { mailer: [reply] }, config: { permissions } });
  const run = await decide(await cadre.run({ graph: "pay" }), "lead", revise("Change it."));
  expect(run.pending).toMatchObject([{ args: { to: "ann" }, reason: expect.stringContaining(problem) }]);
  await decide(run, "lead");
  expect(sent).toEqual([{ to: "ann", text: "Pay 40." }]);
});

test("refuses a redraft with no words, of a question, or with no model, and the item stays", async () => {
  const { cadre, decide } = await firm({ models: {} } as any);
  const [pay, sign] = [await cadre.run({ graph: "pay" }), await cadre.run({ graph: "sign" })];
  await expect(decide(pay, "cfo", revise(" "))).rejects.toThrow("Say what should change");
  await expect(decide(pay, "cfo", revise("x".repeat(5000)))).rejects.toMatchObject({ code: "invalid_call" });
  await expect(decide(pay, "cfo", revise("Less."))).rejects.toThrow("needs a model");
  await expect(decide(sign, "cfo", revise("Less."))).rejects.toThrow("answer or reject");
  expect((await cadre.show(pay.id)).pending).toEqual(pay.pending);
});
