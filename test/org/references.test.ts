import { expect, test } from "vitest";
import { resolveInputs } from "../../src/core/inputs.js";
import { expand, isAlwaysText, pathsIn } from "../../src/core/references.js";

const fill = (text: string) => expand(text, { item: { n: 2 } }, "person");

test("a missing field is an error, unless the reference says what to do without it", () => {
  expect(() => fill("${{ item.note }}")).toThrow("There is no item.note.");
  expect(() => fill("${{ item.note | upcase }}")).toThrow("There is no item.note.");
  expect(fill("${{ item.note | default: 7 }}")).toBe(7);
  expect(fill("Note: ${{ item.note | default: 'none' }}")).toBe("Note: none");
  expect(fill("a{% if item.note %}b{% endif %}")).toBe("a");
});

test("text that only looks like Liquid stays as it is", () => {
  for (const text of ["select * from t where a like '{%'", "{{ item.n }}"]) expect(fill(text)).toBe(text);
  expect(fill("{% raw %}${{ item.n }} {% b %}{% endraw %}")).toBe("${{ item.n }} {% b %}");
});

test.each([
  "item.n > 1",
  "${{ not item.n == 1 and item.n or true }}",
  " ${{ item.n | minus: 2 }}\n",
  "{% if item.n %}true{% endif %}",
])("%j is a sound condition", (condition) => {
  expect(isAlwaysText(condition)).toBe(false);
  expect(() => pathsIn(condition, "person")).not.toThrow();
});

test("an input with no type is read as its default is", () => {
  const declared = { days: { default: 7 }, all: { default: false }, code: { default: "1" }, free: {} };
  const given = { days: "30", all: "True", code: "007", free: "5" };
  expect(resolveInputs("It", declared, given)).toEqual({ days: 30, all: true, code: "007", free: "5" });
});
