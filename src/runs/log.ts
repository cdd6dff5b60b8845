import { join } from "node:path";
import winston from "winston";
import type { RunEvent } from "../core/events.js";
import type { Settings } from "../core/settings.js";
import { stateFolder } from "../servers/state-folder.js";

export type Logger = Pick<winston.Logger, "log">;

function levelOf(event: RunEvent): string {
  if (event.type === "run.finished" && event.error) return "error";
  if (("error" in event && event.error) || event.type === "plan.refused" || event.type === "run.flagged")
    return "warn";
  return /^(run|pending|plan)\.|^(step|tool)\.finished/.test(event.type) ? "info" : "debug";
}

/** Writes events to `given`, or else as JSON lines to `.cadre/logs/`, at the level that CADRE_LOG names. */
export function openLog(
  { dir, env, database }: Settings,
  given?: Logger,
): { write(event: RunEvent): void; close(): Promise<void> } {
  const level = env.CADRE_LOG?.trim().toLowerCase() || "info";
  const file =
    given || level === "off" || database === ":memory:"
      ? undefined
      : new winston.transports.File({
          filename: join(stateFolder(dir), "logs", "cadre.log"),
          maxsize: 10 * 2 ** 20,
          maxFiles: 5,
          tailable: true,
        });
  const own =
    file &&
    winston.createLogger({
      level: level in winston.config.npm.levels ? level : "info",
      // An event is plain JSON, and winston's own format sets up a new serialiser for every line.
      format: winston.format.printf((entry) => JSON.stringify(entry)),
      transports: [file],
    });
  // A full disk must not stop a run that can still write to its store.
  own?.on("error", () => {});
  return {
    write(event) {
      const entry = levelOf(event);
      if (own && !own.isLevelEnabled(entry)) return;
      // What tools and models were given or said stays in the store.
      const {
        type,
        preview: _preview,
        args: _args,
        plan: _plan,
        ...fields
      } = event as RunEvent & Record<string, unknown>;
      (given ?? own)?.log({ level: entry, message: type, ...fields });
    },
    close: () =>
      new Promise((resolve) => {
        if (!own || !file) return resolve();
        file.once("finish", resolve).once("error", () => resolve());
        own.end();
      }),
  };
}
