import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { openCadre } from "../../src/index.js";
import { openStore } from "../../src/store/open.js";
import { agent, folder } from "../org/folder.js";
import { startService } from "../stand-ins/service.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { ends, eventually } from "./office.js";

/** Each slot mails its run's id, and then asks a model. A run that is unfinished holds the next slots back. */
const GRAPH = `
on:
  schedule: [{ cron: "*/2 * * * * *" }]
permissions: { allow: [mail.send] }
notify: { on: waiting, webhook: "\${ALERT_URL}" }
steps:
  send:
    tool: mail.send
    with: { to: board@example.com, subject: "\${{ run.id }}", body: The report. }
  sum: { prompt: Sum up., needs: send }
`;
const REPLY = {
  choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "Done." } }],
};

async function scene(onMessage = () => {}) {
  const smtp = await startSmtp({ onMessage });
  const [model, hook] = await Promise.all([startService(() => ({ body: REPLY })), startService(() => ({}))]);
  const dir = folder({ "agents/mailer.md": agent("tools: [mail.send]"), "graphs/report.yaml": GRAPH });
  const models = { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: "unused", CADRE_MODEL: "stand-in" };
  const env = {
    PATH: process.env.PATH,
    LANGSMITH_TRACING: "false",
    ALERT_URL: hook.url,
    ...smtp.env,
    ...models,
  };
  const cadre = await openCadre({ dir, env: {} });
  await cadre.runs();
  onTestFinished(
    async () => void (await Promise.all([cadre, smtp, model, hook].map((each) => each.close()))),
  );
  function serve() {
    const child = spawn(process.execPath, ["dist/cli/main.js", "serve", "--port", "0", "--dir", dir], {
      env,
      stdio: "ignore",
    });
    const gone = once(child, "exit");
    const kill = async () => void (child.kill("SIGKILL") && (await gone));
    onTestFinished(kill);
    return kill;
  }
  return {
    cadre,
    smtp,
    model,
    hook,
    serve,
    mailsOf: (id) => smtp.messages.filter(({ subject }) => subject === id),
  };
}

test("killed after a scheduled run's mail, the server finishes that run on restart with no second mail", async () => {
  const { cadre, smtp, model, serve, mailsOf } = await scene();
  model.failNext("hang");
  const kill = serve();
  await eventually(() => expect(model.requests).toHaveLength(1));
  await kill();
  const id = smtp.messages[0].subject;
  expect((await cadre.show(id)).status).toBe("running");
  const store = await openStore({ dir: cadre.dir });
  const owed = await store.documents.list("notices.owed").finally(() => store.close());
  expect(owed).toEqual([[`watch ${id}/1`, { version: 1, watch: id }]]);
  serve();
  await ends(cadre, id);
  expect(await cadre.show(id)).toMatchObject({ output: "Done.", effects: [{ status: "done" }] });
  expect(mailsOf(id)).toHaveLength(1);
});

test("killed while the mail is on its way, it sends no other, and tells a person to settle it", async () => {
  let kill = async () => {};
  const { cadre, smtp, hook, serve, mailsOf } = await scene(() =>
    smtp.messages.length === 1 ? kill() : undefined,
  );
  kill = serve();
  await eventually(() => expect(smtp.messages).toHaveLength(1));
  await kill();
  serve();
  const id = smtp.messages[0].subject;
  await eventually(() => expect(hook.requests).toHaveLength(1));
  const { runId, pending } = hook.requests[0].json;
  expect([runId, pending[0].kind]).toEqual([id, "unknown_outcome"]);
  await cadre.decide(pending[0].id, { action: "settle", outcome: "done" });
  await ends(cadre, id);
  expect(mailsOf(id)).toHaveLength(1);
});
