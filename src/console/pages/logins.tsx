import { Plug } from "lucide-preact";
import { useEffect } from "preact/hooks";
import type { Login } from "../../core/login.js";
import { path, send } from "../api.js";
import { textOf, useLoaded } from "../hooks.js";
import { useRole } from "../me.js";
import { ActionButton } from "../parts/action.js";
import { announce } from "../parts/messages.js";
import { Section } from "../parts/page.js";

const STATUS: Record<Login["status"], string> = {
  connected: "Connected",
  expired: "Its login has expired",
  not_connected: "Not connected",
  automatic: "Signs in by itself",
};

let returnedTo: string | undefined;

/** A provider sends the person back to the console with a code, which is not left in the address bar. */
export function takeLoginFromAddress(): void {
  if (!new URLSearchParams(location.search).has("state")) return;
  returnedTo = location.href;
  history.replaceState(null, "", `${location.pathname}#/organisation`);
}

async function connect(server: string): Promise<void> {
  const redirectUri = location.origin + location.pathname;
  const { url } = await send<{ url?: string }>(path`logins/${server}`, { redirectUri });
  if (url) location.assign(url);
}

export function Logins() {
  const logins = useLoaded<Login[]>("logins", { everyMs: 15_000 }).data ?? [];
  const mayConnect = useRole("admin");
  useEffect(() => {
    if (returnedTo) send("logins", { returnedTo }).catch((error) => announce(textOf(error), "error"));
    returnedTo = undefined;
  }, []);
  if (logins.length === 0) return null;
  return (
    <Section title="Remote servers">
      <div class="tiles">
        {logins.map(({ server, status }) => {
          const [label, work] =
            status === "connected"
              ? ["Disconnect", () => send(path`logins/${server}`, {}, "DELETE")]
              : ["Connect", () => connect(server)];
          return (
            <div key={server} class="card tile">
              <b>
                <Plug /> {server}
              </b>
              <span>{STATUS[status]}</span>
              {mayConnect && status !== "automatic" && (
                <ActionButton
                  class={status === "connected" ? undefined : "primary"}
                  label={`${label} ${server}`}
                  act={work}
                >
                  {label}
                </ActionButton>
              )}
            </div>
          );
        })}
      </div>
    </Section>
  );
}
