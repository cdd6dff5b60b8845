// Saves one known table in the layouts and locales of real exports. The seed decides everything.
import fc from "fast-check";
import { writeXlsx } from "hucre/xlsx";

/** `total` and `grand` are what the place's spreadsheet program writes. The last two are in no list that Cadre has. */
const PLACES = [
  { locale: "en-US", currency: "USD", total: "Total", grand: "Grand Total" },
  { locale: "en-AU", currency: "AUD", total: "Total", grand: "TOTAL:" },
  { locale: "en-IN", currency: "INR", total: "Total", grand: "Total" },
  { locale: "de-DE", currency: "EUR", total: "Ergebnis", grand: "Gesamtergebnis" },
  { locale: "de-CH", currency: "CHF", total: "Ergebnis", grand: "Summe" },
  { locale: "fr-FR", currency: "EUR", total: "Total", grand: "Total général" },
  { locale: "nl-NL", currency: "EUR", total: "Totaal", grand: "Eindtotaal" },
  { locale: "sv-SE", currency: "SEK", total: "Summa", grand: "Totalsumma" },
  { locale: "pl-PL", currency: "PLN", total: "Suma", grand: "Suma końcowa" },
  { locale: "pt-BR", currency: "BRL", total: "Total", grand: "Total Geral" },
  { locale: "ru-RU", currency: "RUB", total: "Итог", grand: "Общий итог" },
  { locale: "tr-TR", currency: "TRY", total: "Toplam", grand: "Genel Toplam" },
  { locale: "zh-CN", currency: "CNY", total: "汇总", grand: "总计" },
  { locale: "ar-EG", currency: "EGP", total: "المجموع", grand: "الإجمالي" },
  { locale: "et-EE", currency: "EUR", total: "Kokku", grand: "Üldkokkuvõte" },
  { locale: "sw-KE", currency: "KES", total: "Jumla", grand: "Jumla kuu" },
];
const REGIONS = ["North", "South", "East", "West"];

const sale = fc.record({
  cents: fc.oneof(
    { weight: 4, arbitrary: fc.integer({ min: 100, max: 2_000_000 }) },
    { weight: 2, arbitrary: fc.integer({ min: 1, max: 30 }).map((hundreds) => hundreds * 10_000) },
    { weight: 1, arbitrary: fc.integer({ min: -90_000, max: -100 }) },
  ),
  units: fc.integer({ min: 1, max: 9 }),
  margin: fc.integer({ min: 5, max: 60 }),
});

const drawn = fc.noBias(
  fc.record({
    groups: fc.array(fc.array(sale, { minLength: 1, maxLength: 5 }), { minLength: 2, maxLength: 4 }),
    place: fc.constantFrom(...PLACES),
    money: fc.constantFrom("plain", "grouped", "symbol", "narrowSymbol", "code", "accounting"),
    format: fc.constantFrom(",", ";", "\t", "xlsx"),
    columns: fc.constantFrom(
      ["region", "amount"],
      ["region", "item", "amount"],
      ["region", "item", "units", "amount"],
      ["region", "order_id", "amount", "item"],
      ["region", "amount", "margin"],
      ["region", "item", "amount", "margin"],
    ),
    business: fc.constantFrom("sales", "sales", "sales", "settlements", "refunds", "variants"),
    subtotals: fc.constantFrom("none", "none", "below", "above", "unlabelled"),
    grand: fc.constantFrom("none", "none", "bottom", "top", "unlabelled"),
    title: fc.constantFrom("", "", "Sales", "Sales, March; draft"),
    footer: fc.constantFrom("", "", "Source: SAP"),
    spaced: fc.boolean(),
    /** Each region is named on its first row alone. In a workbook the cells are merged. */
    merged: fc.constantFrom(false, false, true),
  }),
);

/** Real rows that add up by design, as each kind of business adds them to a group of sales. */
const BUSINESS = {
  sales: (sales) => sales,
  settlements: (sales) => [...sales, { ...sales[0], item: "Payment", cents: sumOf(sales), settles: true }],
  refunds: ([first, ...others]) => [
    first,
    ...others.flatMap((each) => [each, { ...each, item: "Refund", cents: -each.cents }]),
    first,
  ],
  variants: (sales, group) =>
    sales.flatMap((each, at) => {
      const item = `Model${group}${at}`;
      return [{ ...each, item }, ...(at > 0 ? [{ ...each, item: `${item} XL` }] : [])];
    }),
};
const DATED = ["region", "date", "item", "ref", "amount"];

export const layouts = drawn.map((layout) => {
  const { business, columns, subtotals, merged } = layout;
  return {
    ...layout,
    groups: layout.groups.map(BUSINESS[business]),
    columns: { sales: columns, variants: ["item", "amount"] }[business] ?? DATED,
    // A price list has no regions.
    subtotals: business === "variants" ? "none" : subtotals,
    merged: merged && business !== "variants",
  };
});

function written(cents, { place: { locale, currency }, money }) {
  const options = { minimumFractionDigits: 2, useGrouping: money !== "plain" };
  if (money === "accounting") Object.assign(options, { style: "currency", currency, currencySign: money });
  else if (money !== "plain" && money !== "grouped")
    Object.assign(options, { style: "currency", currency, currencyDisplay: money });
  return (cents / 100).toLocaleString(locale, options);
}

export const sumOf = (sales, key = "cents") => sales.reduce((sum, each) => sum + each[key], 0);

/** The file that a layout describes. */
export async function save(layout): Promise<{ name: string; content: string | Buffer }> {
  const { groups, place, columns, format, subtotals, grand } = layout;
  const amount = (cents) => (format === "xlsx" ? cents / 100 : written(cents, layout));
  const row = (cells) => columns.map((column) => cells[column] ?? "");
  const percent = (margin) =>
    format === "xlsx" ? margin / 100 : (margin / 100).toLocaleString(place.locale, { style: "percent" });
  const total = (label, sales) =>
    row({
      [columns[0]]: label,
      units: sumOf(sales, "units"),
      amount: amount(sumOf(sales)),
      // A total's margin is weighted, so it is neither the sum nor the mean of its column.
      margin: percent(
        Math.round(sales.reduce((sum, each) => sum + each.margin * each.units, 0) / sumOf(sales, "units")),
      ),
    });

  const rows = layout.title ? [[layout.title], [], columns] : [columns];
  const merges = [];
  if (grand === "top") rows.push(total(place.grand, groups.flat()));
  for (const [at, sales] of groups.entries()) {
    const label = subtotals === "unlabelled" ? "" : `${REGIONS[at]} ${place.total}`;
    if (subtotals === "above") rows.push(total(label, sales));
    if (layout.merged && sales.length > 1)
      merges.push({ startRow: rows.length, endRow: rows.length + sales.length - 1, startCol: 0, endCol: 0 });
    for (const [index, { cents, units, margin, item, settles }] of sales.entries()) {
      const region = layout.merged && index > 0 ? "" : REGIONS[at];
      rows.push(
        row({
          region,
          date: `2026-0${at + 1}-${10 + index}`,
          item: item ?? `Item ${"abcdefghij"[index]}`,
          ref: settles && at % 2 === 0 ? "" : `INV-${rows.length}x`,
          margin: percent(margin),
          order_id: 5000 + rows.length,
          units,
          amount: amount(cents),
        }),
      );
    }
    if (subtotals === "below" || subtotals === "unlabelled") rows.push(total(label, sales));
    if (layout.spaced) rows.push([]);
  }
  if (grand === "bottom" || grand === "unlabelled")
    rows.push(total(grand === "bottom" ? place.grand : "", groups.flat()));
  if (layout.footer) rows.push([layout.footer]);

  if (format === "xlsx") {
    const cells = rows.map((each) => each.map((cell) => (cell === "" ? null : cell)));
    return {
      name: "t.xlsx",
      content: Buffer.from(await writeXlsx({ sheets: [{ name: "Sales", rows: cells, merges }] })),
    };
  }
  const quote = (cell) => (String(cell).includes(format) ? `"${cell}"` : cell);
  return { name: "t.csv", content: rows.map((each) => each.map(quote).join(format)).join("\r\n") };
}
