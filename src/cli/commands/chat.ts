import type { Command } from "commander";
import { action } from "../action.js";
import { type JobFlags, jobOf, withJobFlags } from "./run.js";

export function register(program: Command): void {
  withJobFlags(program.command("chat").description("talk with the director")).action(
    action(async (cli, flags: JobFlags) => (await import("../chat.js")).chat(cli, jobOf(flags))),
  );
}
