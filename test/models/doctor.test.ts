import { expect, test } from "vitest";
import { commandsIn } from "../cli/office.js";
import { folder, solo } from "../org/folder.js";
import { closing } from "../stand-ins/closing.js";
import { startGitHub } from "../stand-ins/github.js";
import { type Answerer, refusal } from "../stand-ins/model.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { desk } from "./desk.js";
import { serve } from "./requests.js";

const able: Answerer = (body, { path }) => {
  if (path.endsWith("/models"))
    return { status: 200, body: { data: [{ id: "old", shutdown_date: "2099-03-01" }] } };
  if (body.model === "locked") return refusal(401, "Incorrect API key provided: secret-key-1");
  if (body.model === "chatty") return "Happy to help!";
  if (body.response_format) return { json: { item: "bolts", count: 12 } };
  if (!body.tools) return "ready";
  return body.messages.length > 1
    ? "It is 4821."
    : { calls: [{ tool: "lockers_code", args: { locker: 7 } }] };
};

const lines = ({ findings }: any, area: string) =>
  findings
    .filter((each: any) => each.area === area)
    .map(({ status, subject, check }: any) => `${status} ${subject} ${check}`);

test("tries each model without its fallback, and says what to do", async () => {
  const { url: baseUrl } = await serve(able);
  const models = {
    default: { model: "locked", baseUrl, apiKey: "secret-key-1", fallback: "spare" },
    spare: { model: "old", baseUrl },
    cheap: { model: "chatty", baseUrl, price: { input: 1, output: 1 } },
  };
  const files = { "cadre.yaml": JSON.stringify({ models, limits: { costUsd: 1 } }) };
  const checkup = await (await desk(able, { files, models: {} })).cadre.doctor();
  expect(lines(checkup, "model")).toEqual([
    "failed default (locked) text",
    ...["text", "tool call", "structured reply"].map((check) => `ok spare (old) ${check}`),
    "warning spare (old) price",
    "warning spare (old) shutdown",
    "ok cheap (chatty) text",
    "failed cheap (chatty) tool call",
    "failed cheap (chatty) structured reply",
    "ok cheap (chatty) price",
  ]);
  expect(checkup.ok).toBe(false);
  expect(JSON.stringify(checkup)).toMatch(
    /refused the key.*Check the model's `apiKey`.*shut down on 2099-03-01/,
  );
  expect(JSON.stringify(checkup)).not.toContain("secret-key-1");
});

test("tries each server, and the keys of the bundled ones, and writes nothing", async () => {
  const [github, smtp] = [await closing(startGitHub()), await closing(startSmtp())];
  const { cadre } = await desk(able, {
    agent: { tools: ["odd.*", "github.*", "mail.send", "slack.post"] },
    servers: { gone: { command: "no-such-program" } },
    env: { ...github.env, ...smtp.env, GITHUB_TOKEN: "stale-token" },
  });
  const checkup = await cadre.doctor();
  expect(lines(checkup, "server").sort()).toEqual([
    "failed github read",
    "failed gone tools",
    "ok github tools",
    "ok mail login",
    "ok mail tools",
    "ok odd tools",
  ]);
  expect(JSON.stringify(checkup)).toContain("set SLACK_WEBHOOK_URL");
  expect(github.requests.map(({ method }) => method)).toEqual(["GET"]);
  expect(smtp.messages).toEqual([]);
});

test("the command ends with 1 only if something failed", async () => {
  const dir = folder(solo);
  const [well, bare] = await Promise.all([
    commandsIn(dir, (await serve(able)).env).cadre("doctor"),
    commandsIn(dir).json("doctor"),
  ]);
  expect(well).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/✓ +default \(stand-in\) +tool call/),
  });
  expect(bare).toMatchObject({ status: 1, value: { ok: false } });
  expect(bare.value.findings[0].message).toContain("Set OPENAI_API_KEY");
});
