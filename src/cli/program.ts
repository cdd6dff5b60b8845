import { inspect } from "node:util";
import { Command, CommanderError } from "commander";
import { errorCodes, failureOf } from "../core/errors.js";
import { VERSION } from "../servers/package.js";
import { Interruption } from "./action.js";
import * as chat from "./commands/chat.js";
import * as decide from "./commands/decide.js";
import * as doctor from "./commands/doctor.js";
import * as evaluate from "./commands/eval.js";
import * as install from "./commands/install.js";
import * as learn from "./commands/learn.js";
import * as login from "./commands/login.js";
import * as mcp from "./commands/mcp.js";
import * as memory from "./commands/memory.js";
import * as organisation from "./commands/organisation.js";
import * as run from "./commands/run.js";
import * as runs from "./commands/runs.js";
import * as schedules from "./commands/schedules.js";
import * as serve from "./commands/serve.js";
import * as signal from "./commands/signal.js";
import * as spending from "./commands/spending.js";
import * as token from "./commands/token.js";
import * as tools from "./commands/tools.js";
import * as triggers from "./commands/triggers.js";
import { exit, note, writeJson } from "./output.js";

const termOf = (command: Command) =>
  `${command.name()} ${command.usage().replace("[options]", "").trim()}`.trim();

/** Declares every command. What a command needs in order to work is loaded when it runs. */
export function createProgram(): Command {
  const program = new Command("cadre")
    .description("Runs an organisation of agents that a folder of plain files describes.")
    .option("--dir <folder>", "the organisation's folder (default: the current one)")
    .option("--json", "make stdout one JSON value")
    .option("--token <token>", "start and decide as this person (default: $CADRE_PERSON_TOKEN)")
    .version(VERSION, "-V, --version", "print the version")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: termOf })
    .configureOutput({ outputError() {} })
    .exitOverride();
  const groups = {
    "Set up:": [organisation, doctor, tools, login, install],
    "Run:": [run, chat],
    "Look after runs:": [runs, spending],
    "Decide, then carry the run on:": [decide, signal],
    "Serve:": [serve, schedules, triggers, mcp, token],
    "Improve:": [memory, learn, evaluate],
  };
  for (const [heading, modules] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const { register } of modules) register(program);
  }
  return program.commandsGroup("Help:").helpCommand(true);
}

/** Runs one command line, reports what it throws, and ends the process. */
export async function execute(program: Command, args: string[]): Promise<never> {
  // A reader such as `head` may leave early. That is no reason to stop a run halfway, or to complain.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", passOverClosedPipe);
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError && error.exitCode === 0)) report(error, args.includes("--json"));
  }
  return exit();
}

function passOverClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE" && error.code !== "EIO") process.exitCode = 1;
}

function faultOf(error: unknown): { code: string; message: string; status: number } {
  if (error instanceof CommanderError) return { code: "invalid_call", message: usageFault(error), status: 2 };
  if (error instanceof Interruption)
    return { code: "interrupted", message: error.message, status: error.exitStatus };
  const { code, message } = failureOf(error, "");
  return { code, message, status: errorCodes[code].exit };
}

function report(error: unknown, json: boolean): void {
  const { status, ...fault } = faultOf(error);
  process.exitCode = status;
  if (json) writeJson({ error: fault });
  note(process.env.CADRE_DEBUG ? inspect(error) : fault.message);
}

function usageFault({ code, message }: CommanderError): string {
  if (code === "commander.help") return "Name a command.";
  const fault = message.replace(/^error: (.)/, (_all, first: string) => first.toUpperCase());
  return `${fault}\nAdd --help to see what a command takes.`;
}
