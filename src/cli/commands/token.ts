import type { Command } from "commander";
import { action } from "../action.js";
import { note } from "../output.js";
import { count, time } from "../views/words.js";

export function register(program: Command): void {
  const token = program.command("token").description("give people tokens, list them, and revoke them");

  token
    .command("create <name>")
    .description("make a token for someone under people in cadre.yaml")
    .action(
      action(async (cli, name: string) => {
        const created = await (await cli.open()).people.createToken(name);
        cli.print(created, created.token);
        note(`This is ${name}'s token, with the id ${created.id}. It is not shown again.`);
      }),
    );

  token
    .command("list")
    .description("list the tokens by id, without their secrets")
    .action(
      action(async (cli) => {
        const { people } = await cli.open();
        const [tokens, { table }] = await Promise.all([people.tokens(), import("../views/columns.js")]);
        const rolesOf = (name: string) =>
          people
            .list()
            .find((person) => person.name === name)
            ?.roles.join(", ") ?? "(not in cadre.yaml)";
        const rows = tokens.map(({ id, name, createdAt }) => [id, name, rolesOf(name), time(createdAt)]);
        const none = `There are no tokens. To make one: ${cli.command("token", "create", "NAME")}`;
        cli.print(
          tokens,
          rows.length > 0 ? table([["id", "person", "roles", "made"], ...rows]).join("\n") : none,
        );
      }),
    );

  token
    .command("revoke <id-or-name>")
    .description("revoke one token, or all of a person's tokens and links")
    .action(
      action(async (cli, which: string) => {
        const revoked = await (await cli.open(cli.despiteFaults)).people.revoke(which);
        const links = revoked.links > 0 ? ` and ${count(revoked.links, "link")}` : "";
        cli.print(revoked, `Revoked ${count(revoked.tokens, "token")}${links}.`);
      }),
    );
}
