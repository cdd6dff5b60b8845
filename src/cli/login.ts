import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { CadreError, messageOf } from "../core/errors.js";
import type { Logins } from "../core/login.js";
import type { Cli } from "./action.js";
import { note, widthOf } from "./output.js";
import { table } from "./views/columns.js";
import { oneLine, paragraphs, section } from "./views/words.js";

const PATIENCE_MS = 15 * 60_000;
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;

export async function list(cli: Cli): Promise<void> {
  const logins = await (await cli.open()).logins.list();
  const rows = logins.map(({ server, status }) => [oneLine(server), status.replace("_", " ")]);
  cli.print(
    logins,
    table(rows, widthOf(process.stdout)).join("\n") || "No server in .mcp.json takes a login.",
  );
}

function openInBrowser(url: string): void {
  const openers: Record<string, string[]> = {
    darwin: ["open"],
    win32: ["rundll32", "url.dll,FileProtocolHandler"],
  };
  const [command = "", ...args] = openers[process.platform] ?? ["xdg-open"];
  // The address is on the screen too, for a machine that has no browser.
  spawn(command, [...args, url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

/** Has a person sign in. Their browser returns to a port of this machine, or they paste the address that it went to. */
async function signIn(cli: Cli, logins: Logins, server: string, browser: boolean) {
  const home = new URL(logins.redirectUri(server) ?? "http://127.0.0.1:0/callback");
  const listener = createServer();
  const lines = createInterface({ input: process.stdin });
  try {
    if (home.protocol === "http:" && LOOPBACK.test(home.hostname)) {
      listener.listen(Number(home.port || 80), home.hostname === "[::1]" ? "::1" : "127.0.0.1");
      await once(listener, "listening").catch((error) => {
        const advice = "Stop what is using it, or change the address in the server's entry.";
        throw new CadreError(
          "conflict",
          `Port ${home.port} cannot be listened on (${error.code}). ${advice}`,
        );
      });
      home.port = String((listener.address() as AddressInfo).port);
    }
    const { url } = await logins.start(server, logins.redirectUri(server) ?? home.href);
    if (!url) return { server, woken: [] };
    const state = new URL(url).searchParams.get("state");
    const isOurs = (address: string) => URL.parse(address, home.href)?.searchParams.get("state") === state;
    note(`Open this address to sign in to ${server}:\n\n${url}\n`);
    note(
      "If your browser is on another machine, its last page will not load. Paste that page's address here.",
    );
    if (browser && process.stderr.isTTY) openInBrowser(url);
    return await new Promise<Awaited<ReturnType<Logins["finish"]>>>((resolve, reject) => {
      let finishing: ReturnType<Logins["finish"]> | undefined;
      const finish = (address: string) => (finishing ??= logins.finish(new URL(address, home).href));
      listener.on("request", async ({ url: address = "" }, response) => {
        if (!isOurs(address)) return response.writeHead(404).end();
        const said = await finish(address).then(
          () => `Cadre is connected to ${server}. You can close this tab.`,
          messageOf,
        );
        response.writeHead(200, { "Content-Type": "text/plain; charset=utf-8" });
        return response.end(said, () => resolve(finish(address)));
      });
      lines.on("line", (line) => {
        if (isOurs(line.trim())) resolve(finish(line.trim()));
        else if (line.trim())
          note("That is not the address of this login. Copy all of it from the browser's bar.");
      });
      const late = new CadreError("timed_out", `Nobody signed in to ${server} within 15 minutes.`);
      setTimeout(reject, PATIENCE_MS, late).unref();
      cli.signal.addEventListener("abort", () => reject(cli.signal.reason));
    });
  } finally {
    lines.close();
    listener.close();
  }
}

export async function login(cli: Cli, server: string, browser: boolean): Promise<void> {
  const { woken } = await signIn(cli, (await cli.open()).logins, server, browser);
  const resumes = woken.map((id) => cli.command("resume", id));
  cli.print(
    { server, woken },
    paragraphs(
      `Logged in to ${server}.`,
      section("A server carries on the runs that waited. With none running:", resumes),
    ),
  );
}
