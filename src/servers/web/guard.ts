import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { Refusal } from "../remote/http.js";

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

/** Whether an IP address is an ordinary one on the internet, however it is spelt. */
export function isPublic(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_IPV6));
}

/** `setting` is `true`, or a list of hosts, each with an optional port. */
export function isAllowed(setting: string, host: string, port: string): boolean {
  const name = isIP(host) === 6 ? `[${host}]` : host;
  const entries = setting.toLowerCase().split(/[\s,]+/);
  return ["true", "1", name, `${name}:${port}`].some((entry) => entries.includes(entry));
}

/** Stops a connection to a private address that `setting` does not allow, before any packet is sent to it. */
export function guardConnection(setting: string, host: string, port: string): LookupFunction | undefined {
  if (isAllowed(setting, host, port)) return undefined;
  // Node looks up names only, so a literal address is judged here.
  if (isIP(host) && !isPublic(host)) throw refusal(host);
  return publicLookup;
}

/** The socket connects to the very addresses judged here, so a second DNS answer cannot differ. */
const publicLookup: LookupFunction = (host, options, done) => {
  lookup(host, { ...options, all: true }, (error, addresses) => {
    const first = addresses?.[0];
    if (error || !first) done(error, []);
    else if (!addresses.every(({ address }) => isPublic(address))) done(refusal(host), []);
    else if (options.all) done(null, addresses);
    else done(null, first.address, first.family);
  });
};

function refusal(host: string): Refusal {
  return new Refusal(`${host} is a private address. To fetch from it, add it to WEB_ALLOW_PRIVATE in .env.`);
}
