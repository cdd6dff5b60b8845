import { Brain, CalendarClock, Inbox, List, LogOut, Network, Play, SunMoon } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Overview } from "../http/schemas.js";
import { useAddress } from "./address.js";
import { type Loaded, useLoaded, useWindowValue } from "./hooks.js";
import { InboxPage } from "./inbox/page.js";
import { MemoryPage } from "./pages/memory.js";
import { OrganisationPage } from "./pages/organisation.js";
import { RunsPage } from "./pages/runs.js";
import { SchedulesPage } from "./pages/schedules.js";
import { SignInPage } from "./pages/sign-in.js";
import { StartPage } from "./pages/start.js";
import { Notice, Page, When } from "./parts/page.js";
import { RunPage } from "./run/page.js";
import { currentToken, setToken } from "./token.js";

const PAGES = [
  ["", "Start", Play],
  ["runs", "Runs", List],
  ["inbox", "Inbox", Inbox],
  ["schedules", "Schedules", CalendarClock],
  ["organisation", "Organisation", Network],
  ["memory", "Memory", Brain],
] as const;

export function App() {
  const token = useWindowValue("storage", currentToken);
  const switchTheme = useTheme();
  return token ? <Console key={token} switchTheme={switchTheme} /> : <SignInPage />;
}

function Console({ switchTheme }: { switchTheme(): void }) {
  const { page } = useAddress();
  const overview = useLoaded<Overview>("organisation", { everyMs: 15_000 });
  const waiting = useLoaded<{ count: number }>("pending/count", { everyMs: 3000 }).data?.count ?? 0;
  const main = useRef<HTMLElement>(null);
  return (
    <div class="console">
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="side">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="30" height="30" />
          <span>
            <b>Cadre</b>
            <small>{overview.data?.name}</small>
          </span>
        </a>
        <nav aria-label="Pages">
          {PAGES.map(([id, label, Icon]) => (
            <a key={id} href={`#/${id}`} aria-current={id === page ? "page" : undefined}>
              <Icon />
              <span>{label}</span>
              {id === "inbox" && waiting > 0 && <b class="count">{waiting}</b>}
            </a>
          ))}
        </nav>
        <div class="settings">
          <button type="button" class="quiet" onClick={switchTheme}>
            <SunMoon /> <span>Theme</span>
          </button>
          <button type="button" class="quiet" onClick={() => setToken(null)}>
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
        <CurrentPage overview={overview} />
      </main>
    </div>
  );
}

function CurrentPage({ overview }: { overview: Loaded<Overview> }) {
  const { page, id, query } = useAddress();
  switch (page) {
    case "":
      return <When loaded={overview}>{(data) => <StartPage overview={data} graph={query.graph} />}</When>;
    case "runs":
      if (id) return <RunPage key={id} id={id} step={query.step} />;
      return <RunsPage filter={query} graphs={overview.data?.graphs ?? []} />;
    case "inbox":
      return <InboxPage />;
    case "schedules":
      return <SchedulesPage />;
    case "organisation":
      return <When loaded={overview}>{(data) => <OrganisationPage overview={data} />}</When>;
    case "memory":
      return <MemoryPage agents={overview.data?.agents ?? []} />;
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
