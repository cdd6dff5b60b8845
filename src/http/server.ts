import type { Cadre, Service } from "../api.js";
import { messageOf } from "../core/errors.js";
import { createApp } from "./app.js";
import { type Address, type Listener, listenAt } from "./listener.js";

const DEFAULT_PORT = 4700;

export interface ListenOptions extends Address {
  /** Hears of faults that no caller is told of. By default they go to stderr. */
  onProblem?(message: string): void;
}

/** Serves the HTTP API and the console. The token is CADRE_TOKEN unless one is given. */
export async function listen(cadre: Cadre, service: Service, options: ListenOptions = {}): Promise<Listener> {
  const { port = DEFAULT_PORT, token, onProblem = console.error } = options;
  const report = (error: unknown) => onProblem(`A request failed: ${messageOf(error)}`);
  const { people } = cadre;
  const allowedHosts = [...(options.allowedHosts ?? []), ...(people.url ? [people.url] : [])];
  const setToken = token || cadre.env.CADRE_TOKEN || "";
  const listener = await listenAt({ ...options, allowedHosts, port, token: setToken }, (admitted) =>
    createApp(cadre, service, { ...admitted, setToken, report }),
  );
  if (people.list().length > 0) await people.servedAt(listener.url).catch(report);
  return listener;
}
