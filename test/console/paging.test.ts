import { expect, test } from "vitest";
import { withConsole } from "./browser.js";

const numbers = Array.from({ length: 51 }, (_, index) => index + 1);
const visit = withConsole({ writer: numbers.map(() => "Noted.") });

test("runs and conversations are listed fifty to a page, with none left out or shown twice", async () => {
  const { office, page, open } = await visit();
  for (const n of numbers) await office.cadre.run({ request: `Note ${n}`, agent: "writer", thread: `t${n}` });
  const link = (name: string) => page.getByRole("link", { name, exact: true });
  const lists = (expected: number[]) =>
    expect
      .poll(() => page.getByRole("link", { name: /^Note \d+$/ }).allTextContents(), { timeout: 30_000 })
      .toEqual(expected.map((n) => `Note ${n}`));
  const firstPage = numbers.slice(1).reverse();

  for (const list of ["runs", "chat"]) {
    await open(list);
    await lists(firstPage);
    expect(await link("Newest").count()).toBe(0);
    await link("Older").click();
    await lists([1]);
    expect(await link("Older").count()).toBe(0);
    await link("Newest").click();
    await lists(firstPage);
  }
});
