import {
  Brain,
  CalendarClock,
  Inbox,
  List,
  LogOut,
  MessageSquare,
  Network,
  Stethoscope,
  SunMoon,
  Wallet,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Identity } from "../core/people.js";
import type { Overview } from "../http/schemas.js";
import { useAddress } from "./address.js";
import { HomePage } from "./chat/home.js";
import { ThreadPage } from "./chat/thread.js";
import { ThreadsPage } from "./chat/threads.js";
import { type Loaded, useLoaded, useWindowValue } from "./hooks.js";
import { InboxPage } from "./inbox/page.js";
import { Me } from "./me.js";
import { CostsPage } from "./pages/costs.js";
import { MemoryPage } from "./pages/memory.js";
import { OrganisationPage } from "./pages/organisation.js";
import { RunsPage } from "./pages/runs.js";
import { SetupPage } from "./pages/setup.js";
import { SignInPage } from "./pages/sign-in.js";
import { Notice, Page, When } from "./parts/page.js";
import { RoutinesPage } from "./routines/list.js";
import { RoutinePage } from "./routines/routine.js";
import { SavePage } from "./routines/save.js";
import { RunPage } from "./run/page.js";
import { signOut } from "./session.js";
import { currentToken } from "./token.js";

const PAGES = [
  ["", "Ask", MessageSquare],
  ["inbox", "Inbox", Inbox],
  ["routines", "Routines", CalendarClock],
  ["runs", "Runs", List],
  ["costs", "Costs", Wallet],
  ["organisation", "Organisation", Network],
  ["memory", "Memory", Brain],
] as const;
/** The entry of the menu under which another page belongs. */
const UNDER: Record<string, string> = { chat: "", schedules: "routines" };

export function App() {
  const token = useWindowValue("storage", currentToken);
  const switchTheme = useTheme();
  return token ? <Console key={token} switchTheme={switchTheme} /> : <SignInPage />;
}

function Console({ switchTheme }: { switchTheme(): void }) {
  const address = useAddress();
  const me = useLoaded<Identity>("me").data;
  // Somebody with no built-in role sees only what is addressed to them.
  const inboxOnly =
    me !== undefined && !me.roles.some((role) => ["viewer", "operator", "admin"].includes(role));
  const page = inboxOnly ? "inbox" : (UNDER[address.page] ?? address.page);
  const overview = useLoaded<Overview>("organisation", { everyMs: 15_000 });
  const waiting = useLoaded<{ count: number }>("pending/count?mine=true", { everyMs: 3000 }).data?.count ?? 0;
  const main = useRef<HTMLElement>(null);
  return (
    <Me.Provider value={me ?? { roles: [] }}>
      <div class="console">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <header class="side">
          <a class="brand" href="#/">
            <img src="icon.svg" alt="" width="30" height="30" />
            <span>
              <b>Cadre</b>
              <small>{[overview.data?.name, me?.name].filter(Boolean).join(" · ")}</small>
            </span>
          </a>
          <nav aria-label="Pages">
            {PAGES.filter(([id]) => !inboxOnly || id === "inbox").map(([id, label, Icon]) => (
              <a key={id} href={`#/${id}`} aria-current={id === page ? "page" : undefined}>
                <Icon />
                <span>{label}</span>
                {id === "inbox" && waiting > 0 && <b class="count">{waiting}</b>}
              </a>
            ))}
          </nav>
          <div class="settings">
            {!inboxOnly && (
              <a class="button quiet" href="#/setup" aria-current={page === "setup" ? "page" : undefined}>
                <Stethoscope /> <span>Set-up</span>
              </a>
            )}
            <button type="button" class="quiet" onClick={switchTheme}>
              <SunMoon /> <span>Theme</span>
            </button>
            <button type="button" class="quiet" onClick={signOut}>
              <LogOut /> <span>Sign out</span>
            </button>
          </div>
        </header>
        <main ref={main} tabIndex={-1}>
          {overview.data?.problem && (
            <Notice tone="warning" title="The files have a fault, so the last good ones are in use">
              {overview.data.problem}
            </Notice>
          )}
          {inboxOnly ? <InboxPage /> : <CurrentPage overview={{ ...overview, data: me && overview.data }} />}
        </main>
      </div>
    </Me.Provider>
  );
}

function CurrentPage({ overview }: { overview: Loaded<Overview> }) {
  const { page, id, query } = useAddress();
  const withOverview = (show: (data: Overview) => ComponentChildren) => <When loaded={overview}>{show}</When>;
  switch (page) {
    case "":
      return withOverview((data) => <HomePage overview={data} />);
    case "chat":
      if (!id) return <ThreadsPage before={query.before} />;
      return withOverview((data) => <ThreadPage key={id} id={id} shown={query.run} overview={data} />);
    case "runs":
      if (id) return <RunPage key={id} id={id} step={query.step} />;
      return <RunsPage filter={query} graphs={overview.data?.graphs ?? []} />;
    case "inbox":
      return <InboxPage />;
    // People may have kept a link to this address.
    case "schedules":
    case "routines":
      return withOverview(({ graphs, warnings }) => {
        if (query.from) return <SavePage key={query.from} from={query.from} routines={graphs} />;
        if (!id) return <RoutinesPage routines={graphs} />;
        const routine = graphs.find(({ name }) => name === id);
        if (routine) return <RoutinePage key={id} routine={routine} warnings={warnings} />;
        return (
          <Page title="There is no such routine" lead={<a href="#/routines">See those that there are</a>} />
        );
      });
    case "costs":
      return <CostsPage />;
    case "organisation":
      return withOverview((data) => <OrganisationPage overview={data} />);
    case "memory":
      return <MemoryPage agents={overview.data?.agents ?? []} task={query.task} />;
    case "setup":
      return <SetupPage />;
    default:
      return <Page title="There is no such page" lead="Choose one from the menu." />;
  }
}

/** The system's theme, until the person chooses the other. */
function useTheme(): () => void {
  const [theme, setTheme] = useState(localStorage.getItem("cadre.theme") ?? "");
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    localStorage.setItem("cadre.theme", theme);
  }, [theme]);
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  return () => setTheme(theme === other ? "" : other);
}
