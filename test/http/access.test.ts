import { get, request } from "node:http";
import { Validator } from "@cfworker/json-schema";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listen } from "../../src/http/server.js";
import { type Office, openOffice } from "./office.js";

let office: Office;
beforeAll(async () => {
  office = await openOffice();
});
afterAll(() => office.close());

/** `fetch` will not send a Host of its caller's choosing. */
const statusWith = (headers: Record<string, string>, path = "/api/runs") =>
  new Promise((resolve, reject) => {
    const all = { Authorization: `Bearer ${office.server.token}`, ...headers };
    get(office.server.url + path, { headers: all }, (reply) => resolve(reply.resume().statusCode)).on(
      "error",
      reject,
    );
  });

test("every operation but /health needs the token", async () => {
  const { paths } = (await office.call("/openapi.json")).body;
  // A webhook has a secret of its own.
  delete paths["/hooks/{graph}"];
  const operations = Object.entries<object>({ ...paths, "/openapi.json": { get: {} } }).flatMap(
    ([path, methods]) => Object.keys(methods).map((method) => ({ path, method: method.toUpperCase() })),
  );
  expect(operations.length).toBeGreaterThan(20);
  for (const { path, method } of operations) {
    for (const Authorization of ["", "Bearer wrong", office.server.token]) {
      const { status } = await office.ask(path.replace(/{\w+}/g, "0"), {
        method,
        headers: { Authorization },
      });
      expect(status, `${method} ${path}`).toBe(path === "/health" ? 200 : 401);
    }
  }
});

test("it answers only under its own names, and only to its own pages", async () => {
  for (const Host of ["localhost:1", "[::1]:1", "192.0.2.7", "Cadre.Example.com"]) {
    expect(await statusWith({ Host }), Host).toBe(200);
  }
  expect(await statusWith({ Host: "other.example.com" })).toBe(403);
  expect(await statusWith({ Host: "other.example.com" }, "/")).toBe(403);
  expect(await statusWith({ Host: "other.example.com" }, "/health")).toBe(200);
  for (const Origin of [office.server.url, "https://cadre.example.com"]) {
    expect(await statusWith({ Origin }), Origin).toBe(200);
  }
  for (const Origin of ["https://other.example.com", "http://127.0.0.1:1", "null"]) {
    expect(await statusWith({ Origin }), Origin).toBe(403);
  }
});

test.each(
  [
    ["{ request: 1", 400, /not JSON/],
    ['{"request": 1}', 400, /^request: .*string/],
    ['{"reqest": "Hi"}', 400, /reqest/],
    ["{}", 400, /request/],
    ['{"graph": "ecko"}', 404, /echo/],
    ['{"graph": "weekly-stock"}', 400, /"to"/],
    [`{"inputs": {"a": ${"[".repeat(50_000)}${"]".repeat(50_000)}}}`, 400, /64 levels/],
    [`{"request": "${"a".repeat(5e6)}"}`, 413, /4 MB/],
  ].map((row, index) => [index, ...row] as [number, string, number, RegExp]),
)("wrong body %i is refused with its cause, and starts nothing", async (_index, body, status, message) => {
  const response = await office.ask("/api/runs", { method: "POST", body });
  expect(await response.json()).toEqual({
    error: { code: expect.any(String), message: expect.stringMatching(message) },
  });
  expect(response.status).toBe(status);
  expect(await office.cadre.runs()).toEqual([]);
});

/** Sends each piece as a chunk, with no Content-Length. With no piece there is no body at all. */
const statusInPieces = (method: string, path: string, ...pieces: string[]) =>
  new Promise((resolve, reject) => {
    const headers = { Authorization: `Bearer ${office.server.token}` };
    const sent = request(office.server.url + path, { method, headers, agent: false }, (reply) =>
      resolve(reply.resume().statusCode),
    ).on("error", reject);
    for (const piece of pieces) sent.write(piece);
    sent.end();
  });

test("a body of unstated length is read, and held to the same limit", async () => {
  expect(await statusInPieces("POST", "/api/memory", '{"text": "Sent in', ' pieces."}')).toBe(201);
  const [entry] = (await office.call("/api/memory")).body;
  expect(entry).toMatchObject({ scope: "organisation", text: "Sent in pieces." });
  expect(await statusInPieces("POST", "/api/memory", '{"text": "', "a".repeat(4.2e6), '"}')).toBe(413);
  expect((await office.call("/api/memory", { text: "Hi", scope: "writer" })).status).toBe(404);
  expect(await statusInPieces("DELETE", `/api/memory/${entry.id}`)).toBe(200);
  expect(await office.cadre.memory.list()).toEqual([]);
});

test("real replies fit the OpenAPI document", async () => {
  const { id } = await office.reach({ graph: "reminders" }, "waiting");
  const { paths, components } = (await office.call("/openapi.json")).body;
  expect(JSON.stringify(components)).not.toContain("\\p{");
  const fits = (path: string, value: unknown) => {
    const { schema } = paths[path].get.responses[200].content["application/json"];
    const document = JSON.stringify({ ...schema, $defs: components.schemas });
    return new Validator(
      JSON.parse(document.replaceAll("#/components/schemas/", "#/$defs/")),
      "2020-12",
    ).validate(value).valid;
  };
  for (const path of ["/api/runs", "/api/runs/{id}", "/api/pending", "/api/schedules", "/api/organisation"]) {
    expect(fits(path, (await office.call(path.replace("{id}", id))).body), path).toBe(true);
    expect(fits(path, [{ id: 1 }]), path).toBe(false);
  }
});

test("the organisation is shown without its prompts", async () => {
  const { body } = await office.call("/api/organisation");
  expect(body.agents).toContainEqual(
    expect.objectContaining({ name: "operations", team: ["stock-clerk", "courier"] }),
  );
  expect(JSON.stringify(body)).not.toContain("house style");
});

test("readiness and metrics come from the service", async () => {
  expect((await office.call("/ready")).status).toBe(200);
  const metrics = await office.ask("/metrics");
  expect(metrics.headers.get("content-type")).toContain("version=0.0.4");
  expect(await metrics.text()).toMatch(/^# TYPE cadre_/m);
  const unready = await listen(
    office.cadre,
    { ...office.service, hindrance: async () => "The queue does not answer." },
    { port: 0, token: "t" },
  );
  expect((await fetch(`${unready.url}/ready`, { headers: { Authorization: "Bearer t" } })).status).toBe(503);
  await unready.close();
});

test("a port in use is named", async () => {
  const port = Number(new URL(office.server.url).port);
  await expect(listen(office.cadre, office.service, { port })).rejects.toThrow(
    `port ${port}. That port is in use`,
  );
});
