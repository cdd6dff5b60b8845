import { readFileSync, rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { listen } from "../../src/http/server.js";
import { type Office, openOffice } from "./office.js";

let office: Office;
beforeAll(async () => {
  office = await openOffice();
});
afterEach(() => expect(office.problems).toEqual([]));
afterAll(() => office.close());

async function eventsOf(response: Response) {
  const messages = [...(await response.text()).matchAll(/^data: (.*)\nid: (\d+)$/gm)];
  return messages.map(([, data, id]) => ({ ...JSON.parse(data!), messageId: Number(id) }));
}

test("a repeated id starts one run, which is shown as the library shows it", async () => {
  const job = { graph: "echo", inputs: { text: "你好" }, id: "周报:1+a" };
  const replies = await Promise.all([1, 2, 3].map(() => office.call("/api/runs", job)));
  expect(replies.map(({ status, body }) => [status, body.id])).toEqual(Array(3).fill([202, job.id]));
  const run = await office.until(job.id, "succeeded");
  expect(run).toEqual({ ...(await office.cadre.show(job.id)), output: "你好" });
  expect((await office.call("/api/runs")).body).toHaveLength(1);
});

test("the list is filtered and paged", async () => {
  for (const id of ["p1", "p2", "p3"]) await office.reach({ graph: "long", id }, "succeeded");
  const ids = async (query: string) =>
    (await office.call(`/api/runs?${query}`)).body.map((run: any) => run.id);
  expect(await ids("graph=long&limit=2")).toEqual(["p3", "p2"]);
  expect(await ids("graph=long&before=p2")).toEqual(["p1"]);
  expect(await ids("status=failed")).toEqual([]);
  expect((await office.call("/api/runs?status=fine")).status).toBe(400);
});

test("events stream through a wait, and go on from Last-Event-ID", async () => {
  const { id, pending } = await office.reach({ graph: "reminders" }, "waiting");
  const at = `/api/runs/${id}/events`;
  const live = await office.ask(at);
  expect(live.headers.get("content-type")).toBe("text/event-stream");
  const sofar = await eventsOf(await office.ask(`${at}?follow=false`));
  expect(sofar.at(-1)).toMatchObject({ type: "run.finished", status: "waiting" });

  await office.call(`/api/pending/${pending[0].id}`, { action: "approve", except: [2] });
  const all = await eventsOf(live);
  expect(all.at(-1)).toMatchObject({ type: "run.finished", status: "succeeded" });
  expect(all.map((event) => event.messageId)).toEqual(all.map((_, index) => index + 1));
  const rest = await office.ask(at, { headers: { "Last-Event-ID": String(sofar.length) } });
  expect([...sofar, ...(await eventsOf(rest))]).toEqual(all);
  const recipients = office.smtp.messages.splice(0).flatMap((mail) => mail.recipients);
  expect(recipients.sort()).toEqual(["ada@example.com", "cy@example.com"]);

  const { result } = all.find((event) => event.type === "tool.finished");
  expect((await office.call(`/api/runs/${id}/results/${result}`)).body.output).toMatchObject({ sent: true });
  expect((await office.ask(at, { headers: { "Last-Event-ID": "soon" } })).status).toBe(400);
  expect((await office.ask("/api/runs/none/events")).status).toBe(404);
});

test("an item is decided once, by name, and a run's files are served by index", async () => {
  const { id } = await office.reach({ graph: "weekly-stock", inputs: { to: "a@example.com" } }, "waiting");
  const [item] = (await office.call("/api/pending")).body;
  expect(item).toMatchObject({ tool: "mail.send", run: { id, graph: "weekly-stock" } });
  const decide = () => office.call(`/api/pending/${item.id}?by=ada`, { action: "approve" });
  expect((await Promise.all([decide(), decide()])).map(({ status }) => status).sort()).toEqual([202, 409]);
  const { files, decisions } = await office.until(id, "succeeded");
  expect(decisions).toMatchObject([{ action: "approve", by: "ada" }]);
  expect(office.smtp.messages.splice(0)).toHaveLength(1);

  const file = await office.ask(`/api/runs/${id}/files/0`);
  expect(await file.text()).toBe(readFileSync(files[0], "utf8"));
  expect(file.headers.get("content-security-policy")).toMatch(/^sandbox; default-src 'none'/);
  rmSync(files[0]);
  for (const index of ["0", "9", "-1", "length", "..%2Fcadre.yaml"]) {
    expect((await office.call(`/api/runs/${id}/files/${index}`)).status, index).toBe(404);
  }
});

test("a run is cancelled, rerun, resumed past its limit, saved and pruned", async () => {
  const waiting = await office.reach({ graph: "delivery" }, "waiting");
  await office.call(`/api/runs/${waiting.id}/cancel`, undefined, "POST");
  await office.until(waiting.id, "cancelled");

  const { id } = await office.reach({ graph: "long", limits: { steps: 2 } }, "failed");
  expect((await office.call(`/api/runs/${id}/resume`, { limits: { steps: 100 } })).status).toBe(202);
  expect((await office.until(id, "succeeded")).output).toBe("one two three");
  expect((await office.call("/api/runs/none/resume", {})).status).toBe(404);

  await office.call(`/api/runs/${id}/rerun`, { from: "b", id: "again" });
  expect(await office.until("again", "succeeded")).toMatchObject({ rerunOf: id, output: "one two three" });

  const saved = await office.call(`/api/runs/${id}/save`, {
    name: "kept",
    cron: "0 8 1 1 *",
    timezone: "UTC",
  });
  expect(saved).toMatchObject({ status: 201, body: { path: expect.stringContaining("kept.yaml") } });

  const before = (await office.cadre.runs()).length;
  const { deleted } = (await office.call("/api/prune", { olderThan: "0s" })).body;
  expect(deleted).toBeGreaterThan(0);
  expect(await office.cadre.runs()).toHaveLength(before - deleted);
});

test("closing ends open event streams, and their following of the run", async () => {
  const { id } = await office.reach({ graph: "delivery" }, "waiting");
  const signals: AbortSignal[] = [];
  const watched = Object.create(office.cadre);
  watched.show = office.cadre.show.bind(office.cadre);
  watched.events = (run: string, options: any) => {
    signals.push(options.signal);
    return office.cadre.events(run, options);
  };
  const other = await listen(watched, office.service, { port: 0, token: "t" });
  const stream = await fetch(`${other.url}/api/runs/${id}/events`, {
    headers: { Authorization: "Bearer t" },
  });
  await Promise.all([other.close(), stream.text().catch(() => {})]);
  await expect.poll(() => signals.map((signal) => signal.aborted)).toEqual([true]);
});
