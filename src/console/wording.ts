/** The server words its advice for a terminal. Each row says the same in terms of the console's own controls. */
const REWORDINGS: [RegExp, string][] = [
  [/resume it with a higher one \(--limit \w+=…\)\./, "choose Resume to go on with a higher one."],
  [/Choose another name, or replace it with --force\./, "Choose another name."],
  [/`cadre save` with --cron does that\./, "Choose Save as routine to do that."],
  [/Look again: cadre show \S+/, "Nothing was decided. Look at it again."],
  [/ `cadre show RUN` lists a run's\./, ""],
  [/ `cadre tools` lists them\./, ""],
  [/(decided|decide|deciding) [0-9a-f]{16}(-[0-9a-f]{6})?\b/, "$1 this"],
  [/(already decided this): \w+\./, "$1."],
  [/use `--model local`/, "set CADRE_MODEL=local in .env"],
  [/Run `cadre login \S+`, or press Connect in the console\./, "Choose Connect on the Organisation page."],
  [/`cadre tools` (waits longer, and )?says why\./, "The Set-up page says why."],
  [/Make room with `cadre memory delete`\./, "Forget some entries to make room."],
  [/ `cadre (memory|runs)` lists them\./, ""],
  [/Give it one: cadre schedules set .*/, "Choose Add a schedule."],
  [
    / To run unattended, give (it|the graph) `permissions: .*/,
    " Whoever looks after the server can allow that in the routine's file.",
  ],
  [
    /^The scheduled graph (.*) can reach (.*), which would ask first, and its run would wait\./,
    "A scheduled run of $1 will wait for approval before it uses $2.",
  ],
  [/^\S*[\\/]graphs[\\/](.*)\.yaml exists already\./, "There is a routine $1 already."],
  [/, or run them all the same with --force\./, ", or tick the box below."],
  [/^No slot of .* has passed in that range\./, "No scheduled time has passed on those days."],
];

export const reworded = (message: string): string =>
  REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
