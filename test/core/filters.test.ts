import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expandLiquid } from "../../src/core/liquid.js";

const scope = {
  item: { amount: 778.1, paid: 750, due: "2026-03-05", none: null },
  noisy: 778.1 - 750,
  cancelled: 0.1 + 0.2 - 0.3,
  rows: [
    { name: "a*b", amount: 0.1, share: 0.25 },
    { name: "c", amount: 0.2, share: 1 },
  ],
};
const value = (expression: string, given: object = scope) =>
  expandLiquid(`\${{ ${expression} }}`, given as any);

test.each([
  ["item.amount | minus: item.paid", 28.1],
  ["0.1 | plus: 0.2", 0.3],
  ["1.1 | times: 3", 3.3],
  ["0.3 | divided_by: 0.1", 3],
  ["0.3 | divided_by: 0.1, true", 3],
  ["7 | divided_by: 2", 3.5],
  ["1 | divided_by: 3", 1 / 3],
  ["0.7 | modulo: 0.2", 0.1],
  ["-1 | modulo: 3", 2],
  ["rows | sum: 'amount'", 0.3],
  ["rows | map: 'amount' | sum", 0.3],
  ["item.none | sum", 0],
  ["noisy | plus: '1'", 29.1],
  ["1234.5 | money", "1,234.50"],
  ["1234.5 | money: 'USD'", "$1,234.50"],
  ["1234.5 | money: 'EUR', 'de-DE'", "1.234,50\u00a0€"],
  ["1234.5 | money: 'CNY', 'zh-CN'", "¥1,234.50"],
  ["1234.5 | money: 'JPY'", "¥1,235"],
  ["1234.5 | money: 'USD', 0", "$1,235"],
  ["1.005 | money", "1.01"],
  ["-0.001 | money", "0.00"],
  ["item.none | money", ""],
  ["0.2244 | percent", "22.4%"],
  ["0.2244 | percent: 0, 'de-DE'", "22\u00a0%"],
  ["1234567.5 | number: 'en-IN'", "12,34,567.5"],
  ["item.due | day", "5 March 2026"],
  ["item.due | day: 'zh-CN'", "2026年3月5日"],
  ["'2026-03-05T23:30:00-08:00' | day: 'short', 'en-US'", "3/5/26"],
  ["'2026-03' | day: 'month', 'de-DE'", "März 2026"],
])("%s gives %j", (expression, expected) => {
  expect(value(expression)).toBe(expected);
});

test("sums, differences and products of amounts are those of their cents", () => {
  const cents = fc.integer({ min: -1e11, max: 1e11 });
  const property = fc.property(cents, cents, fc.integer({ min: 1, max: 999 }), (a, b, count) => {
    const given = { a: a / 100, b: b / 100, count };
    const results = ["a | plus: b", "a | minus: b", "a | times: count"].map((one) => value(one, given));
    expect(results).toEqual([(a + b) / 100, (a - b) / 100, (a * count) / 100]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("noise that a query brought is not printed, and real digits are", () => {
  const given = { ...scope, third: 1 / 3, tiny: 1e-10 / 3 };
  const text = "${{ noisy }} ${{ cancelled }} ${{ third }} ${{ tiny }}";
  expect(expandLiquid(text, given)).toBe(`28.1 0 ${1 / 3} ${1e-10 / 3}`);
});

test("a table has its formats, decimals that agree, and its query's notes", () => {
  expect(value("rows | table: money: 'amount', percent: 'share', currency: 'USD'")).toBe(
    "| name | amount | share |\n| --- | ---: | ---: |\n| a\\*b | $0.10 | 25.0% |\n| c | $0.20 | 100.0% |",
  );
  const result = { rows: [{ price: 24.25 }, { price: 1900 }], notes: ["Row 9 was left out."] };
  expect(value("result | table", { result })).toContain("| 24.25 |\n| 1,900.00 |\n\nRow 9 was left out.");
});

test.each([
  ["'1.234,50 €' | money", 'money needs a number, and was given "1.234,50 €"'],
  ["1 | money: 'EURO'", '"EURO" is not a currency'],
  ["1 | number: 'German'", '"German" is not a locale'],
  ["'2026-02-30' | day", "day needs a date"],
  ["rows | table: money: 'total'", 'no column "total"'],
  ["rows | table: cash: 'amount'", "settings named money"],
])("%s is refused", (expression, message) => {
  expect(() => value(expression)).toThrow(message);
});

test("the manual's examples give what it says", () => {
  const page = readFileSync(new URL("../../docs/reports.md", import.meta.url), "utf8");
  const examples = [...page.matchAll(/^\| `(.* \\\| .*)` \| `(.*)` \|$/gm)];
  expect(examples.length).toBeGreaterThan(5);
  for (const [, expression, shown] of examples)
    expect(String(value(expression.replace("\\|", "|")))).toBe(shown);
});
