import type { Engine } from "../runs/engine.js";
import { type Chore, repeat } from "./chore.js";

const LOOK_MS = 500;

/** Watches folders and the mailbox. Each watcher's code is loaded when there is first something for it to watch. */
export function watchForEvents(engine: Engine, report: (message: string) => void): Chore {
  const stopping = new AbortController();
  const when = (needed: () => unknown, load: () => Promise<{ look(): Promise<void> }>) => {
    let watcher: Awaited<ReturnType<typeof load>> | undefined;
    const look = async () => {
      if (!needed()) return;
      watcher ??= await load();
      await watcher.look();
    };
    return repeat(LOOK_MS, look, report);
  };
  const chores = [
    when(
      () => Object.values(engine.company.setup.organisation.graphs).some((graph) => graph.triggers?.file),
      async () => new (await import("./files.js")).FileWatcher(engine, report),
    ),
    when(
      () => engine.company.setup.settings.env.IMAP_HOST?.trim(),
      async () => new (await import("./mail.js")).MailWatcher(engine, report, stopping.signal),
    ),
  ];
  return {
    async stop() {
      stopping.abort();
      await Promise.all(chores.map((chore) => chore.stop()));
    },
  };
}
