import { randomUUID } from "node:crypto";
import { LONGEST_TIMER_MS, toMs } from "./duration.js";
import type { Skill } from "./organisation.js";
import type { ScriptGrant, Settings } from "./settings.js";

/** A file or an empty folder of the run's own. `path` is its name in the workspace, and `file` is where it is stored. */
export interface Made {
  path: string;
  file: string;
  /** A command of the step at hand made it. */
  own: boolean;
}

/** What one step's commands work on: the organisation's folder, under its skills' files, under its run's. */
export interface Workspace {
  settings: Pick<Settings, "dir" | "env" | "scripts">;
  runFolder: string;
  /** Of two files with one name, that of the later skill counts. */
  skills: Skill[];
  /** The request's attachments, and then what commands made. Of two files with one name, the later counts. */
  made: Made[];
  /** The folders that commands made and left empty. Nothing is stored for them but their names. */
  folders: Made[];
  /** The run's other files, such as a report or an image that a tool gave. */
  given: string[];
  grant: ScriptGrant;
  /** Its commands may run where there is no sandbox. */
  trusted: boolean;
}

/** Stands for `/` in the stored path of a file from outside the working folder. */
const OUTSIDE = "_root";
const STORED = /^((?:.*?\/)?\.cadre\/files\/runs\/[^/]+\/workspace)\/(\d+)-[0-9a-f]{8}\/(.+)$/s;

/** A stored file's number is higher than that of every file that its command could see. */
export const generationOf = (file: string): number => Number(STORED.exec(file)?.[2] ?? 0);

/** Chooses a new folder for what one call leaves. Gives the place in it of each name in the workspace. */
export function newStore({ runFolder, made }: Workspace): (path: string) => string {
  const latest = made.reduce((most, { file }) => Math.max(most, generationOf(file)), 0);
  const folder = `${runFolder}/workspace/${latest + 1}-${randomUUID().slice(0, 8)}`;
  return (path) => `${folder}/${path.startsWith("/") ? OUTSIDE : ""}${path}`;
}

/** The name in the workspace of a stored file, if a command made it. */
export function workspacePath(file: string): string | undefined {
  const path = STORED.exec(file)?.[3];
  return path?.startsWith(`${OUTSIDE}/`) ? path.slice(OUTSIDE.length) : path;
}

/** The folder that holds a stored file, and all that its run's other commands made. */
export const workspaceStore = (file: string): string => STORED.exec(file)?.[1] ?? file;

/** All that is granted to any of these agents and skills. */
export function grantOf({ grants = {} }: Settings["scripts"], names: string[]): ScriptGrant {
  const given = Object.entries(grants).flatMap(([name, grant]) => (names.includes(name) ? grant : []));
  return {
    network: given.some(({ network }) => network),
    git: given.some(({ git }) => git),
    variables: given.flatMap(({ variables = [] }) => variables),
  };
}

/** How long one script or command may run. */
export const scriptTimeoutMs = ({ timeout = "5m" }: Settings["scripts"]): number =>
  Math.min(toMs(timeout), LONGEST_TIMER_MS);

export const isTrusted = ({ trust }: Settings["scripts"], names: string[]): boolean =>
  trust.some((name) => name === "*" || names.includes(name));
