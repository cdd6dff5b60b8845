import { expect, onTestFinished } from "vitest";
import { listen } from "../../src/http/server.js";
import type { Script } from "../../src/testing.js";
import { company } from "../company.js";
import { startSmtp } from "../stand-ins/smtp.js";

export const PEOPLE = {
  boss: { roles: ["admin"] },
  lead: { email: "lead@example.com", roles: ["operator"] },
  auditor: { roles: ["viewer"] },
  cfo: { email: "cfo@example.com", roles: ["finance"] },
  clerk: { email: "clerk@example.com", roles: ["finance", "operator"] },
  ceo: { email: "ceo@example.com" },
};

export const APPROVE = { action: "approve" } as const;

export const send = (args: object, more: object = {}) => ({
  agent: "communications/mailer",
  tool: "post.send",
  with: args,
  ...more,
});

const GRAPHS = [
  { name: "pay", steps: { send: send({ to: "ann", text: "Pay 40." }) }, output: "${{ steps.send.by }}" },
  {
    name: "batch",
    steps: {
      send: send(
        { to: "${{ item.name }}", subject: "Overdue", text: "You owe ${{ item.sum }}." },
        {
          forEach: [
            { name: "ann", sum: 40 },
            { name: "bo", sum: 7 },
            { name: "cy", sum: 12 },
          ],
        },
      ),
    },
  },
  {
    name: "sign",
    steps: { sign: { ask: "Sign off?", choices: ["sign", "refuse"], approvers: ["cfo"] } },
    output: "${{ steps.sign.by }}: ${{ steps.sign.output }}",
  },
  {
    name: "open",
    steps: { day: { ask: "Which day?" } },
    output: ["${{ steps.day.by }}", "${{ steps.day.claimed }}"],
  },
];

export const waitUntil = (check: () => unknown) => expect.poll(check, { timeout: 30_000, interval: 25 });

/** A company with people and a real mail server. `post.send` asks, on the terms in `rule`. */
export async function firm({
  rule = { approvers: ["cfo"] } as object,
  script = {} as Script,
  graphs = [] as any[],
  config = {} as any,
  env = {} as object,
  ...rest
} = {}) {
  const smtp = await startSmtp();
  onTestFinished(() => smtp.close());
  const settings = { people: PEOPLE, permissions: { ask: [{ tool: "post.send", ...rule }] }, ...config };
  const opened = await company(script, {
    graphs: [...GRAPHS, ...graphs],
    config: settings,
    env: { ...smtp.env, ...env },
    ...rest,
  });
  const { cadre } = opened;
  const as = async (name: string) => ({ token: (await cadre.people.createToken(name)).token });
  const mailsTo = (name: string) =>
    smtp.messages.filter(({ recipients }) => recipients.includes(`${name}@example.com`));
  return {
    ...opened,
    ...{ smtp, settings, as, mailsTo },
    /** Decides a run's first item with this person's token, and carries the run on. */
    async decide(run: any, name: string, decision: any = APPROVE) {
      await cadre.decide(run.pending[0].id, decision, await as(name));
      return cadre.resume(run.id);
    },
    /** The link in this person's mail with that number, once it has come. */
    async linkFor(name: string, number = 1) {
      await waitUntil(() => mailsTo(name).length).toBeGreaterThanOrEqual(number);
      return /<(http\S+)>/.exec(mailsTo(name)[number - 1].text)[1];
    },
    reaches: (id: string, state: object) => waitUntil(() => cadre.show(id)).toMatchObject(state),
    async serve() {
      const service = await cadre.serve();
      const server = await listen(cadre, service, { port: 0 });
      onTestFinished(() => server.close());
      async function api(token: string, path: string, body?: object, method = body ? "POST" : "GET") {
        const headers = { Authorization: `Bearer ${token}` };
        const response = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) });
        return { status: response.status, body: (await response.json().catch(() => undefined)) as any };
      }
      return { server, api };
    },
  };
}
