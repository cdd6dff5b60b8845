import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { isAllowed, isPublic } from "../../src/servers/web/guard.js";
import { createServer } from "../../src/servers/web/server.js";
import { closing } from "../stand-ins/closing.js";
import { startSite } from "../stand-ins/feeds.js";
import type { Reply } from "../stand-ins/service.js";
import { connect } from "./connect.js";

const html = (body: string | Buffer, charset = "utf-8") => ({
  body,
  headers: { "content-type": `text/html; charset=${charset}` },
});

async function setUp(pages: Record<string, Reply>, { allowed = true } = {}) {
  const site = await closing(startSite(pages));
  const env = { WEB_ALLOW_PRIVATE: allowed ? new URL(site.url).host : "" };
  const { call } = await closing(connect(createServer, { env }));
  return { site, call, fetch: (path = "/", args = {}) => call("fetch", { url: site.url + path, ...args }) };
}

describe("fetch", () => {
  it("returns what a reader sees, after a redirect", async () => {
    const page = `<title>Tea &amp; co</title><nav>Menu</nav><script>track()</script><h1>Prices</h1>
      <table><tr><td>Green</td><td>4</td></tr></table><ol> <li>Boil</li> <li>Pour</li> </ol><ul><li>Cup</li></ul>`;
    const { site, fetch } = await setUp({
      "/": { status: 301, headers: { location: "/new" } },
      "/new": html(page),
    });
    const { output } = await fetch();
    expect(output).toMatchObject({ url: `${site.url}/new`, title: "Tea & co", nextOffset: null });
    expect(output.text.split(/ *\n+/)).toEqual(["Prices", "Green | 4 |", "1. Boil", "2. Pour", "- Cup"]);
  });

  it("decodes by the header's or the page's own charset", async () => {
    const { fetch } = await setUp({
      "/header": html(Buffer.from("\xb2\xe8", "latin1"), "gb2312"),
      "/meta": {
        body: Buffer.from('<meta charset="gbk">\xb2\xe8', "latin1"),
        headers: { "content-type": "text/html" },
      },
    });
    for (const path of ["/header", "/meta"]) expect((await fetch(path)).output.text).toBe("茶");
  });

  it("gives a long page in parts that join up, with no character split", async () => {
    const body = `a${"🍵".repeat(120)}`;
    const { fetch } = await setUp({ "/": { body } });
    const parts: string[] = [];
    for (let offset = 0; offset !== null; ) {
      const { output } = await fetch("/", { offset, maxChars: 100 });
      parts.push(output.text);
      offset = output.nextOffset;
    }
    expect(parts.map(({ length }) => length)).toEqual([99, 100, 42]);
    expect(parts.join("")).toBe(body);
  });

  it("does not let nested lists and quotations multiply a page", async () => {
    const page = "<blockquote><ul><li>".repeat(100) + "a<br>".repeat(1000);
    const { fetch } = await setUp({ "/": html(page) });
    expect((await fetch()).output.totalChars).toBeLessThan(page.length);
  });

  it("says why it cannot read a page", async () => {
    const { fetch, call } = await setUp({
      "/pdf": { body: "%PDF", headers: { "content-type": "application/pdf" } },
      "/huge": { body: gzipSync(Buffer.alloc(6_000_000)), headers: { "content-encoding": "gzip" } },
      "/deep": html("<div>".repeat(600)),
      "/loop": { status: 302, headers: { location: "/loop" } },
    });
    const reasons = {
      "/pdf": "not text",
      "/huge": "5 MB",
      "/deep": "512",
      "/loop": "redirect",
      "/gone": "404",
    };
    for (const [path, reason] of Object.entries(reasons)) {
      expect(await fetch(path)).toMatchObject({ isError: true, text: expect.stringContaining(reason) });
    }
    expect((await call("fetch", { url: "data:text/plain,a" })).text).toContain("must start with http");
  });
});

describe("the private-address guard", () => {
  it("stops a request to loopback, however it is spelt", async () => {
    const { site, call } = await setUp({ "/": { body: "private" } }, { allowed: false });
    for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
      const reply = await call("fetch", { url: site.url.replace("127.0.0.1", host) });
      expect(reply).toMatchObject({ isError: true, text: expect.stringContaining("WEB_ALLOW_PRIVATE") });
    }
    expect(site.requests).toEqual([]);
  });

  it("stops a redirect from an allowed server to another", async () => {
    const other = await closing(startSite({ "/": { body: "private" } }));
    const { fetch } = await setUp({ "/": { status: 302, headers: { location: other.url } } });
    expect((await fetch()).text).toContain("private address");
    expect(other.requests).toEqual([]);
  });

  it("tells public addresses from the rest", () => {
    const v4 = ["0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"];
    const v6 = [
      "::",
      "::1",
      "fe80::1",
      "fd00::1",
      "::ffff:10.0.0.1",
      "::10.0.0.1",
      "64:ff9b::a00:1",
      "2002:a00:1::",
    ];
    expect([...v4, ...v6, "nonsense"].filter(isPublic)).toEqual([]);
    expect(["8.8.8.8", "172.32.0.1", "2606:4700::1"].every(isPublic)).toBe(true);
  });

  it("allows only the listed hosts and ports", () => {
    const setting = "Wiki.lan, [::1]:81";
    expect([isAllowed(setting, "wiki.lan", "80"), isAllowed(setting, "::1", "81")]).toEqual([true, true]);
    expect([isAllowed(setting, "a.wiki.lan", "80"), isAllowed(setting, "::1", "82")]).toEqual([false, false]);
    expect([isAllowed("true", "a", "80"), isAllowed("false", "a", "80")]).toEqual([true, false]);
  });
});
