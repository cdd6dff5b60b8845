/** The commands in a value of FILES_COMMANDS. */
export const commandList = (written: string): string[] =>
  written
    .split(",")
    .map((one) => one.trim())
    .filter(Boolean);

export const choicesOf = (allowed: string[]): string =>
  `A command must start with one of: ${allowed.join(", ")}.`;

/** Splits at spaces outside quotes. A shell's operators are refused, rather than passed on as arguments. */
function words(command: string): string[] {
  const quoted = /"([^"]*)"|'([^']*)'/g;
  const stray = /["'|&;<>`\n]/.exec(command.trim().replace(quoted, ""));
  if (stray)
    throw new Error(
      `There is no shell, so ${JSON.stringify(stray[0])} means nothing here. Send one plain command.`,
    );
  return (command.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(quoted, "$1$2"));
}

/** The words of a command that starts with one of those allowed. Any other is refused. */
export function permittedWords(command: string, allowed: string[]): string[] {
  const argv = words(command);
  if (allowed.some((start) => words(start).every((word, at) => word === argv[at]))) return argv;
  throw new Error(
    `That command is not allowed. ${choicesOf(allowed)} A person can change the list in FILES_COMMANDS.`,
  );
}
