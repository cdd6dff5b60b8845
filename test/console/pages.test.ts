import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { shows, withConsole } from "./browser.js";

const visit = withConsole();

/** A second site, on loopback, that counts who connects to it. */
async function otherSite() {
  const site = { url: "", connections: 0, paths: [] as unknown[] };
  const server = createServer((request, reply) => {
    site.paths.push(request.url);
    reply.end();
  });
  server.on("connection", () => site.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => void server.close().closeAllConnections());
  return site;
}

const markup = (url: string) => `<h1>Planted</h1>
<script>document.querySelector("h1").textContent = "Ran"; fetch("${url}/script")</script>
<img src="${url}/img" onerror="fetch('${url}/handler')">
<link rel="stylesheet" href="${url}/css"><link rel="preconnect" href="${url}">
<style>@import "${url}/import"; h1 { background: url(${url}/background) }</style>
<iframe src="${url}/frame"></iframe><object data="${url}/object"></object><video src="${url}/video"></video>
<meta http-equiv="refresh" content="0; url=${url}/refresh">

![a picture](${url}/markdown) [a link](javascript:alert(1)) **bold**`;

test("markup in a result or in arguments stays text, and an HTML file runs and loads nothing", async () => {
  const { office, page, open, button } = await visit();
  const site = await otherSite();
  const text = markup(site.url);
  await open(`runs/${(await office.reach({ graph: "echo", inputs: { text } }, "succeeded")).id}`);
  await shows(page.getByRole("article", { name: "Result" }).locator("strong"), "bold");
  await shows(page.getByRole("article", { name: "Result" }), "<h1>Planted</h1>");
  await shows(page.getByRole("article", { name: "Record" }), "<h1>Planted</h1>");
  const live = page.locator(".panel").locator("h1, script, img, link, style, iframe, object, video, meta, a");
  expect(await live.count()).toBe(0);

  const run = await office.reach(
    { graph: "weekly-stock", inputs: { to: "a@example.com" }, yes: true },
    "succeeded",
  );
  const file = run.files.find((path: string) => path.endsWith(".html"));
  // A run shows its own copy of a file that has been written over, so that copy gets the markup too.
  office.write(file.slice(office.dir.length), text);
  const { files } = await office.cadre.show(run.id);
  writeFileSync(files.find((path) => path.endsWith(".html"))!, text);
  await open(`runs/${run.id}`);
  await button(/\.html$/).click();
  const frame = page.frameLocator("dialog iframe").frameLocator("iframe");
  await frame.locator("h1").waitFor();
  await page.frames().at(-1)?.waitForLoadState("load");
  expect(await frame.locator("h1").textContent()).toBe("Planted");
  expect(site.connections).toBe(0);

  // The same markup does reach the site from a page that has no guards.
  const unguarded = await page.context().newPage();
  await unguarded.goto(site.url);
  await unguarded.setContent(text.replace(/<meta.*/, ""));
  expect(site.paths).toEqual(expect.arrayContaining(["/img", "/css", "/frame"]));
});

test("the token leaves the address bar, and a wrong one does not sign in", async () => {
  const { office, page, button } = await visit();
  expect(page.url()).not.toContain(office.server.token);
  await button("Sign out").click();
  await page.getByLabel("Token").fill("wrong");
  await button("Sign in").click();
  await shows(page.getByRole("alert"), "not this server's token");
  await page.getByLabel("Token").fill(office.server.token);
  await button("Sign in").click();
  await page.getByLabel("Request").waitFor();
});
