import { createHash } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { company } from "../company.js";
import { startModelServer } from "../stand-ins/model.js";
import { collector } from "./collector.js";

const files = {
  "graphs/weekly.yaml": `
steps:
  stock: { agent: operations/clerk, task: Count the private anvils. }
  broken: { agent: operations/clerk, tool: shop.broken, continueOnError: true }
  send: { agent: communications/mailer, needs: [stock], tool: post.send, with: { to: private@example.com } }
`,
};
const broken = {
  name: "shop.broken",
  description: "Fails.",
  readOnly: true,
  run: () => Promise.reject(new Error("No private row.")),
};

async function traced(dotenv = "") {
  const otlp = await collector();
  const model = await startModelServer(() => "A private answer.");
  onTestFinished(() => model.close());
  const env = `OTEL_EXPORTER_OTLP_ENDPOINT=${otlp.url}/\n${dotenv}`;
  const options = { files: { ...files, ".env": env }, env: model.env, models: {}, tools: [broken] };
  return { otlp, ...(await company({}, options)) };
}

test("a run is a tree of GenAI spans, sent where .env says, with no content", async () => {
  const { cadre, otlp } = await traced(
    "OTEL_SERVICE_NAME=shop\nOTEL_EXPORTER_OTLP_HEADERS=x-team=a%20b,x-pad=c==",
  );
  expect((await cadre.run({ graph: "weekly", yes: true })).status).toBe("succeeded");
  await cadre.close();

  const spans = otlp.spans();
  const named = (name: string) => spans.find((span) => span.name === name);
  const above = (span): string[] =>
    span ? [...above(spans.find(({ id }) => id === span.parent)), span.name] : [];
  expect(above(named("chat stand-in"))).toEqual([
    "invoke_workflow weekly",
    "invoke_agent director",
    "invoke_agent operations",
    "invoke_agent clerk",
    "chat stand-in",
  ]);
  expect(named("chat stand-in")).toMatchObject({
    kind: "client",
    resource: { "service.name": "shop" },
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai_compatible",
      "gen_ai.request.model": "stand-in",
      "gen_ai.usage.input_tokens": 10,
      "gen_ai.usage.output_tokens": 5,
    },
  });
  expect(named("execute_tool post.send")).toMatchObject({
    failed: false,
    attributes: { "gen_ai.tool.name": "post.send" },
  });
  expect(named("execute_tool shop.broken")).toMatchObject({
    failed: true,
    attributes: { "error.type": "tool_failed" },
  });
  expect(otlp.requests[0]).toMatchObject({
    path: "/v1/traces",
    headers: { "x-team": "a b", "x-pad": "c==" },
  });
  expect(otlp.text()).not.toMatch(/private|Sent mail/);
});

test("content is sent when it is asked for", async () => {
  const { cadre, otlp } = await traced("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true");
  await cadre.run({ graph: "weekly", yes: true });
  await cadre.close();
  for (const text of ["private anvils", "private@example.com", "private answer", "private row", "Sent mail"])
    expect(otlp.text()).toContain(text);
});

test("a run that waits and goes on in another process is one trace, with one root", async () => {
  const { cadre, reopen, otlp } = await traced();
  const { id, pending } = await cadre.run({ graph: "weekly" });
  await cadre.close();
  const second = await reopen();
  await second.decide(pending[0].id, { action: "approve" });
  await second.resume(id);
  await second.close();

  const spans = otlp.spans();
  const traceId = createHash("sha256").update(id).digest("hex").slice(0, 32);
  expect(new Set(spans.map((span) => span.traceId))).toEqual(new Set([traceId]));
  const [first, next] = spans.filter(({ name }) => name === "invoke_workflow weekly");
  expect([first, next].map(({ attributes }) => attributes["cadre.status"])).toEqual(["waiting", "succeeded"]);
  expect(spans.filter(({ parent }) => !spans.some((span) => span.id === parent))).toEqual([first]);
});

test.each(["OTEL_SDK_DISABLED=true", "OTEL_TRACES_SAMPLER_ARG=0"])("%s sends nothing", async (line) => {
  const { cadre, otlp } = await traced(line);
  await cadre.run({ graph: "weekly", yes: true });
  await cadre.close();
  expect(otlp.requests).toEqual([]);
});

test("a collector that is down costs the run nothing", async () => {
  const { cadre, otlp } = await traced();
  otlp.close();
  expect((await cadre.run({ graph: "weekly", yes: true })).status).toBe("succeeded");
  await expect(cadre.close()).resolves.toBeUndefined();
});

test("a share of runs that is not a number is refused, not taken for none", async () => {
  const { cadre } = await traced("OTEL_TRACES_SAMPLER_ARG=25%");
  await expect(cadre.runs()).rejects.toThrow("a number from 0 to 1");
});

test("an endpoint that is not a URL is refused, not replaced by the default", async () => {
  const { cadre } = await traced("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=not a url");
  await expect(cadre.runs()).rejects.toThrow("not a usable URL");
});
