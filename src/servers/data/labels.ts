import type { Cell } from "./sheets.js";

// Arithmetic finds totals. These words only make a finding sure, and tell a total that does not add up.
const TOTAL = `(grand |running )?totals?|sum|gesamt(summe|betrag|ergebnis)?|summe|ergebnis|insgesamt|total g[ée]n[ée]ral|total geral
|totale( complessivo| generale)?|(eind)?totaal|totalt|(total)?summa|i alt|yhteensä|razem|suma|ogółem|celkem|spolu|ukupno|skupaj
|(vég)?összesen|(genel )?toplam|σύνολο|итого|всего|(общий )?итог|разом|всього|общо|jumlah|tổng( cộng)?|รวม|कुल|المجموع|الإجمالي|סה"כ`;
const SUBTOTAL =
  "sub[- ]?(total|totaal|totale)|zwischensumme|sous-total|delsumma|välisumma|mezisoučet|ara toplam|übertrag";
const UNSPACED = "[合总總小累] *[计計]|汇总|集計|総計|합계|총계|소계";
const AVERAGE = "average|mean|durchschnitt|mittelwert|moyenne|promedio|平均值?";

const WORDS = `${TOTAL}|${SUBTOTAL}`.replaceAll("\n", "");
const ALONE = new RegExp(`^[*\\s]*(${WORDS}|${UNSPACED})\\s*[:：]?$`, "iu");
const AMONG = new RegExp(`^(${WORDS}|${AVERAGE})(?!\\p{L})|\\s(${WORDS}):?$|${UNSPACED}`, "iu");
const MEAN = new RegExp(`^(${AVERAGE})`, "iu");
const PARTIAL = new RegExp(`^(${SUBTOTAL}|小计)`, "iu");

/** Whether a row has a word for a total `alone` in a cell, or `among` other words, as a customer called Total Wine has. */
export function labelIn(words: Cell[]): "alone" | "among" | undefined {
  const short = words.map(String).filter((word) => word.length < 80);
  if (short.some((word) => ALONE.test(word))) return "alone";
  return short.some((word) => AMONG.test(word)) ? "among" : undefined;
}

export const isAverage = (label: Cell) => MEAN.test(String(label));

export const isSubtotal = (label: Cell) => PARTIAL.test(String(label));
