import { ToolMessage } from "@langchain/core/messages";
import { DynamicTool, tool } from "@langchain/core/tools";
import { expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { priceOf } from "../../docs/examples/function-tool.js";
import { CadreError } from "../../src/core/errors.js";
import { fault, open, stdio } from "./setup.js";

const named = (name: string, run: any, more = {}) => ({ name, description: name, run, ...more });

test("a function is listed with its schema, checked and called, with no server started", async () => {
  const { tools, call } = open({ shop: stdio("absent") }, {}, [priceOf]);
  expect(await tools.list(["shop.price"])).toMatchObject([
    { readOnly: true, inputSchema: { required: ["product"] } },
  ]);
  expect((await call("shop.price", { product: "bolt" })).output).toEqual({ product: "bolt", euros: 0.12 });
  await expect(call("shop.price", { product: 1 })).rejects.toMatchObject(
    fault("invalid_arguments", "product"),
  );
  await expect(call("shop.price", { product: "tea" })).rejects.toMatchObject(
    fault("tool_failed", "do not sell"),
  );
});

test("a function's own CadreError, an unanswered question and an abort pass unchanged", async () => {
  const own = new CadreError("connection_lost", "unsure");
  const stop = new AbortController();
  const { call } = open({}, {}, [
    named("own", () => Promise.reject(own)),
    named("asks", (_: any, { ask }: any) => ask({ question: "?" })),
    named("stops", () => new Promise(() => stop.abort("enough"))),
  ]);
  const pause = new Error("pause");
  await expect(call("own")).rejects.toBe(own);
  await expect(call("asks", {}, { ask: () => Promise.reject(pause) })).rejects.toBe(pause);
  await expect(call("stops", {}, { signal: stop.signal })).rejects.toBe("enough");
});

test("a write that overruns, or returns what is not JSON, is not reported as failed", async () => {
  const circle: object[] = [];
  circle.push(circle);
  const { call } = open({}, { tools: { slow: { timeout: "20ms" } } }, [
    named("slow", () => new Promise(() => {})),
    named("write", () => circle),
    named("read", () => circle, { readOnly: true }),
  ]);
  await expect(call("slow")).rejects.toMatchObject(fault("timed_out"));
  await expect(call("write")).rejects.toMatchObject(fault("connection_lost", "not JSON"));
  await expect(call("read")).rejects.toMatchObject(fault("tool_failed", "not JSON"));
});

test("LangChain tools work whatever their kind of schema", async () => {
  const double = ({ n }: any) => ({ doubled: n * 2 });
  const schemas = [
    z.object({ n: z.number() }),
    z3.object({ n: z3.number() }),
    { type: "object", properties: { n: { type: "number" } } },
  ];
  const metadata = { annotations: { readOnlyHint: true } };
  const { tools, call } = open({}, {}, [
    ...schemas.map((schema: any, at) => tool(double, { name: `double${at}`, schema, metadata })),
    new DynamicTool({ name: "shout", description: "", func: async (text) => text.toUpperCase() }),
    tool(() => new ToolMessage({ content: "refused", status: "error", tool_call_id: "1" }), {
      name: "fails",
      schema: z.object({}),
    }),
  ]);
  const described = { readOnly: true, inputSchema: { properties: { n: { type: "number" } } } };
  expect(await tools.list(["double*"])).toMatchObject(Array(3).fill(described));
  for (const at of [0, 1, 2]) expect((await call(`double${at}`, { n: 2 })).output).toEqual({ doubled: 4 });
  expect(await tools.list(["shout"])).toMatchObject([
    { inputSchema: { properties: { input: { type: "string" } } } },
  ]);
  expect((await call("shout", { input: "hi" })).output).toBe("HI");
  await expect(call("fails")).rejects.toMatchObject(fault("tool_failed", "refused"));
});

test("two tools of one name are refused", () => {
  expect(() => open({}, {}, [priceOf, priceOf])).toThrow('Two tools are named "shop.price"');
});
