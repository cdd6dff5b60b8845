import { describe, expect, test } from "vitest";
import { type Answerer, refusal } from "../stand-ins/model.js";
import { calling, desk } from "./desk.js";

const names = (body: any): string[] => body.tools.map((tool: any) => tool.function.name);
const graph = (steps: object) => ({ "graphs/job.yaml": JSON.stringify({ steps }) });

describe("a server with odd tools", () => {
  test("is offered whole, in schemas that providers take, with its instructions", async () => {
    const { cadre, requests } = await desk(() => "Hello.");
    await cadre.run("Say hello.");
    const { body } = requests[0]!;
    expect(names(body)).toEqual(
      expect.arrayContaining(["odd_bare", "odd_either", "odd_lost", "odd_invoice"]),
    );
    for (const { function: tool } of body.tools) {
      expect(tool.parameters).toMatchObject({ type: "object", properties: {} });
      expect(tool.parameters.anyOf).toBeUndefined();
    }
    expect(body.messages[0].content.match(/Amounts are in cents\./g)).toHaveLength(1);
  });

  test("gives results that hold nulls, and a tool that it declares twice is not taken for a read", async () => {
    const { cadre } = await desk(() => "Hello.");
    expect(await cadre.tools(["odd.bare"])).toMatchObject([{ readOnly: false }]);
    expect((await cadre.callTool("odd.bare", {})).text).toBe("Bare.");
    expect((await cadre.callTool("odd.either", { a: 1 })).output).toEqual({ a: 1 });
  });

  test("gets the arguments that the model meant", async () => {
    const page = "1429989fe8ac4effbc8f57f56486db54";
    const { cadre, requests } = await desk(
      calling("odd_invoice", { number: "INV-7", page, limit: "3", tags: '["a"]' }),
    );
    expect((await cadre.run("Find it.")).status).toBe("succeeded");
    expect(requests[1]!.body.messages[3].content).toContain(
      JSON.stringify({ number: "INV-7", page, limit: 3, tags: ["a"] }),
    );
  });

  test.each([
    [{ number: "", limit: null, tags: "", page: "" }, { page: "" }],
    [{ page: 12 }, { page: "12" }],
  ])("gets %j as %j", async (args, meant) => {
    const { cadre, requests } = await desk(calling("odd_invoice", args));
    await cadre.run("Find it.");
    expect(requests[1]!.body.messages[3].content).toContain(JSON.stringify(meant));
  });

  test("is not sent a write without the blank that may have been meant to clear a field", async () => {
    const { cadre, sent } = await desk(calling("odd_lost", { row: 1, owner: null }));
    await cadre.run("Clear its owner.");
    expect(sent(1)).toContain("The arguments of odd.lost are wrong");
  });

  test.each([{ number: "7" }, { page: 1.5 }, { limit: "3.5" }, { limit: "007" }])(
    "is not sent %j",
    async (args) => {
      const { cadre, sent } = await desk(calling("odd_invoice", args));
      await cadre.run("Find it.");
      expect(sent(1)).toContain("The arguments of odd.invoice are wrong");
    },
  );
});

test("a call that the endpoint could not read is made again", async () => {
  const answer: Answerer = (body, call) =>
    body.messages.length === 2
      ? refusal(400, "Failed.", { code: "tool_use_failed" })
      : calling("odd_orders")(body, call);
  expect(await (await desk(answer)).cadre.run("Count.")).toMatchObject({
    status: "succeeded",
    output: "Done.",
  });
});

describe("data that a result's text only sums up", () => {
  test("is shown to the employee", async () => {
    const { cadre, sent } = await desk(calling("odd_orders"));
    await cadre.run("Which orders?");
    expect(sent()).toMatch(/2 orders.*SO-71.*SO-72/);
  });

  test("is shown to later models, after a pause too, and stays out of a template", async () => {
    const files = graph({
      list: { tool: "odd.orders" },
      pause: { needs: "list", ask: "Go on?" },
      write: { needs: ["pause", "list"], prompt: "List them." },
      hand: { needs: ["list", "write"], agent: "clerk", task: "Check them." },
      end: { needs: "hand", template: "Found: ${{ steps.list.text }}" },
    });
    const { cadre, sent } = await desk(() => "Fine.", { files });
    const { id, pending } = await cadre.run({ graph: "job" });
    await cadre.decide(pending[0]!.id, { action: "answer", answer: "yes" });
    expect((await cadre.resume(id)).output).toBe("Found: 2 orders");
    for (const index of [0, 1]) expect(sent(index)).toContain("SO-72");
  });
});

describe("an employee with 500 tools", () => {
  test.each(["loop", "plan"])("in mode %s has a first prompt of at most twice that with 20", async (mode) => {
    const sizes = [];
    for (const more of [12, 492]) {
      const answer = (body: any) =>
        body.tools ? "None." : { json: { steps: [], next: "finish", output: "None." } };
      const { cadre, sent } = await desk(answer, { more, agent: { mode } });
      expect((await cadre.run("Get the open tickets, deals and notes.")).status).toBe("succeeded");
      expect(sent(0)).toContain("get_ticket");
      sizes.push(sent(0).length);
    }
    expect(sizes[1]).toBeLessThanOrEqual(2 * sizes[0]!);
  });

  test("finds one that it was not shown, and calls it", async () => {
    const turns = [
      { tool: "find_tools", args: { query: "webhooks 479" } },
      { tool: "odd_get_webhook_479", args: { id: "w" } },
    ];
    const { cadre, requests } = await desk(
      () => (turns.length > 0 ? { calls: turns.splice(0, 1) } : "Done."),
      { more: 492 },
    );
    expect((await cadre.run("查一下回调")).status).toBe("succeeded");
    expect(requests.map(({ body }) => names(body).includes("odd_get_webhook_479"))).toEqual([
      false,
      true,
      true,
    ]);
    expect(requests[2]!.body.messages.at(-1).content).toContain('{"id":"w"}');
  });
});

describe("the limit on cost", () => {
  const dear = (body: any) => ({
    status: 200,
    body: {
      choices: [{ message: { content: `${body.model} says so.` }, finish_reason: "stop" }],
      usage: { prompt_tokens: 10, completion_tokens: 600_000 },
    },
  });
  const files = graph({ a: { prompt: "One." }, b: { needs: "a", prompt: "Two." } });

  test.each<[object, object, string, string?]>([
    [{ model: "gpt-4o" }, {}, "succeeded", "At list prices"],
    [{ model: "gpt-4o" }, { costUsd: 5 }, "failed"],
    [{ price: { input: 1, output: 10 } }, {}, "failed"],
    [{}, { costUsd: 0.0001 }, "succeeded", "no price is known"],
    [{}, {}, "succeeded"],
  ])("with %j and %j the run has %s", async (model, limits, status, warning) => {
    const run = await (await desk(dear, { model, files })).cadre.run({ graph: "job", limits });
    expect(run).toMatchObject({ status, warnings: warning ? [expect.stringContaining(warning)] : [] });
  });
});
