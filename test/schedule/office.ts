import { expect, onTestFinished, vi } from "vitest";
import { company } from "../company.js";
import { startService } from "../stand-ins/service.js";

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

export const ends = (cadre, id, status = "succeeded") =>
  eventually(async () => expect((await cadre.show(id)).status).toBe(status));

/** Stops the clock at a time. Timers stay real. */
export function at(time: string | number): void {
  vi.setSystemTime(time);
  onTestFinished(() => void vi.useRealTimers());
}

export const SEND = { agent: "communications/mailer", tool: "post.send", with: { date: "${{ run.date }}" } };

/** The graph `digest`, which mails its date, with a webhook for notices. */
export async function office(
  graph: object = {},
  { script = {}, env = {}, notify = {}, ...options }: any = {},
) {
  const hook = await startService(() => ({ body: "ok" }));
  onTestFinished(hook.close);
  const digest = { permissions: { allow: ["post.send"] }, steps: { send: SEND }, ...graph };
  const files = {
    "graphs/digest.yaml": JSON.stringify(digest),
    "cadre.yaml": JSON.stringify({ notify: { webhook: "${ALERT_URL}", ...notify } }),
  };
  const variables = { ALERT_URL: `${hook.url}/T0KEN-in-the-path`, ...env };
  const made = await company(script, { files, env: variables, ...options });
  return {
    ...made,
    hook,
    notices: () => hook.requests.map(({ json }) => json),
    /** Starts servers at that time, and stops them once each has done all that is due. */
    async visit(time: string, servers = 1) {
      at(time);
      const all = await Promise.all(Array.from({ length: servers }, () => made.reopen()));
      const services = await Promise.all(
        all.map((each) => each.serve({ work: false, onProblem: expect.fail })),
      );
      await Promise.all(services.map((service) => service.stop()));
      await Promise.all(all.map((each) => each.close()));
    },
    /** Carries on the queued runs, oldest first. */
    async work() {
      for (const { id } of (await made.cadre.runs({ status: "queued" })).reverse())
        await made.cadre.resume(id);
    },
    /** The first schedule's slots, oldest first, as "MM-DDTHH:MM outcome" in UTC. */
    async slots() {
      const [{ recent }] = await made.cadre.schedules();
      return recent.map((slot) => `${slot.at.slice(5, 16)} ${slot.outcome}`).reverse();
    },
  };
}

export const scheduled = (schedule: object, graph: object = {}, options: object = {}) =>
  office({ on: { schedule: [{ timezone: "UTC", ...schedule }] }, ...graph }, options);
