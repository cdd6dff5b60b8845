import { BlockList, isIP } from "node:net";
import type { Agent, Dispatcher, Pool } from "undici";
import type { Env } from "../server.js";

/** The variables that say which calls go through a proxy. They are read in either case. */
export const proxyVariables = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => /^(HTTPS?|ALL|NO)_PROXY$/i.test(name)));

const read = (env: Env, name: string) => (env[name.toLowerCase()] || env[name])?.trim();
const unbracketed = (host: string) => host.replace(/^\[|\]$/g, "");

/** Whether an entry of NO_PROXY covers a host: by its name or domain, with or without a port, or by a range. */
function covers(entry: string, host: string, port: string): boolean {
  const [address = "", bits] = entry.split("/");
  const family = isIP(unbracketed(address));
  if (family && bits) {
    const [range, type] = [new BlockList(), family === 4 ? ("ipv4" as const) : ("ipv6" as const)];
    if (!/^\d+$/.test(bits) || Number(bits) > (family === 4 ? 32 : 128)) return false;
    range.addSubnet(unbracketed(address), Number(bits), type);
    return isIP(host) === family && range.check(host, type);
  }
  const [, name = entry, only = port] = (!family && /^(.*):(\d+)$/.exec(entry)) || [];
  const domain = unbracketed(name).replace(/^\*?\./, "");
  return only === port && (domain === "*" || host === domain || host.endsWith(`.${domain}`));
}

/** The proxy for a URL, if it has one. This machine's own addresses never have: a proxy could not reach them. */
export function proxyFor(url: URL, env: Env): URL | undefined {
  const own = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const variable = [own, "ALL_PROXY"].find((name) => read(env, name));
  const host = unbracketed(url.hostname).toLowerCase();
  if (!variable || /^((.+\.)?localhost|127(\.\d+){3}|::1|0\.0\.0\.0)$/.test(host)) return undefined;
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const exempt = (read(env, "NO_PROXY") ?? "").toLowerCase().split(/[\s,;]+/);
  if (exempt.some((entry) => entry && covers(entry, host, port))) return undefined;
  const written = (read(env, variable) ?? "").replace(/^socks5h:/i, "socks5:");
  const address = written.includes("://") ? written : `http://${written}`;
  if (URL.canParse(address) && /^(https?|socks5?):/i.test(address)) return new URL(address);
  // The value may hold a password, so it is not quoted.
  throw new Error(`${variable} is not a usable URL. Write it like http://proxy.example.com:8080.`);
}

/**
 * A dispatcher that sends each request, and each redirect, through its proxy or directly. `options` hold for both
 * ways, apart from `connect`, which makes direct connections only. `onConnect` hears when a request can leave.
 */
export function dispatcherFor(
  undici: typeof import("undici"),
  env: Env,
  { connect, ...options }: Pool.Options = {},
  onConnect = () => {},
): Agent {
  const pool = (origin: string | URL, given: object): Dispatcher =>
    new undici.Pool(origin, { ...given, ...options }).on("connect", onConnect);
  return new undici.Agent({
    factory(origin) {
      const proxy = proxyFor(new URL(origin), env);
      if (!proxy) return pool(origin, { connect });
      // Many proxies open tunnels to port 443 only, so plain HTTP is handed over as it is.
      return new undici.ProxyAgent({ uri: proxy.href, proxyTunnel: false, factory: pool });
    },
  });
}

const hasProxy = (env: Env) => ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].some((name) => read(env, name));

const shared = new WeakMap<Env, Promise<Agent>>();

/** `fetch`, obeying the proxy variables in `env`. With no proxy and no `options` it loads nothing. */
export function fetchWith(env: Env, options?: Pool.Options): typeof fetch {
  if (!options && !hasProxy(env)) return (...call) => fetch(...call);
  const loading = import("undici");
  const agent =
    (!options && shared.get(env)) || loading.then((undici) => dispatcherFor(undici, env, options));
  if (!options) shared.set(env, agent);
  return (async (url: string, init?: object) =>
    (await loading).fetch(url, { ...init, dispatcher: await agent })) as typeof fetch;
}

/** For a process that is Cadre's own: libraries that call the global `fetch` obey the variables too. */
export async function proxyWholeProcess(env: Env): Promise<void> {
  if (!hasProxy(env)) return;
  Object.assign(process.env, proxyVariables(env));
  const undici = await import("undici");
  undici.setGlobalDispatcher(dispatcherFor(undici, env));
}
