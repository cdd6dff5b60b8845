// Reads as much of a query as it takes to see what is done with a spreadsheet's columns. SQLite has checked its syntax.

/** A word, a literal or an operator, or else brackets with what they hold and the function that they follow. */
interface Term {
  /** A name is in lower case, without its quotes or its table. */
  text: string;
  at: number;
  isName?: boolean;
  inner?: Term[];
}

/** A column is `calculated` with, `compared` in size with a number, or `ranked` by `min`, `max` or `order by`. */
export type Use = "calculated" | "compared" | "ranked";

export interface NumberColumn {
  name: string;
  /** Its numbers are whole by nature, as minutes are and money is not. */
  whole: boolean;
}

const TOKEN =
  /--.*|\/\*[\s\S]*?(?:\*\/|$)|'(?:[^']|'')*'|(?<quoted>"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\])|\.?\d[\w.]*|[$?:@]\w*|(?<word>[\p{L}_][\p{L}\p{M}\p{N}_]*)|\|\||[<>!=]=|<>|\S/gu;
const KEYWORD =
  /^(select|distinct|from|where|by|having|on|and|or|not|in|as|case|when|then|else|join|limit|offset|between|is|like|union|all|with|over|filter)$/;
const ARITHMETIC = /^[-+*/%]$/;
const ORDER = /^([<>]=?|between)$/;
const COMPARISON = /^([<>=!]=?|<>|is|in|not|like|glob|between)$/;
const ADDS = /^(sum|total|avg|round|abs)$/;
/** Brackets whose value is one of the values inside them. */
const PASSES_ON = /^(|coalesce|ifnull|nullif|iif|min|max|cast|lag|lead)$/;
const COUNTS = /^(count|length|strftime|unixepoch|instr|over|filter)$/;

function parse(sql: string): Term[] {
  const stack: Term[][] = [[]];
  for (const { 0: token, index: at, groups } of sql.matchAll(TOKEN)) {
    const terms = stack.at(-1) as Term[];
    const last = terms.at(-1);
    if (/^(--|\/\*)/.test(token)) continue;
    if (token === "(") {
      const isCall = last && !last.inner && (last.isName || /^(over|filter)$/.test(last.text));
      const inner: Term[] = [];
      if (isCall) Object.assign(last, { inner, isName: false });
      else terms.push({ text: "", at, inner });
      stack.push(inner);
    } else if (token === ")") {
      if (stack.length > 1) stack.pop();
    } else {
      const text = (groups?.quoted ? token.slice(1, -1) : token).toLowerCase();
      if (last?.text === ".") terms.splice(-2);
      terms.push({ text, at, isName: Boolean(groups?.quoted || (groups?.word && !KEYWORD.test(text))) });
    }
  }
  return stack[0] as Term[];
}

const isValue = (term: Term | undefined) =>
  term !== undefined && (term.isName || term.inner !== undefined || /^['\d.$?:@]/.test(term.text));

const flat = (terms: Term[]): Term[] => terms.flatMap((term) => [term, ...flat(term.inner ?? [])]);

/** The items of each list that follows the words of `opening`, such as `group by`. */
function clauses(terms: Term[], opening: string): Term[][][] {
  const words = opening.split(" ");
  return terms.flatMap((_, at) => {
    if (!words.every((word, next) => terms[at + next]?.text === word)) return [];
    const items: Term[][] = [[]];
    for (const term of terms.slice(at + words.length)) {
      if (/^(from|having|order|limit|union|except|intersect|;)$/.test(term.text)) break;
      if (term.text === ",") items.push([]);
      else items.at(-1)?.push(term);
    }
    return [items];
  });
}

/** The expressions in a `group by` or an `order by`, with a position or an alias replaced by what it stands for. */
function keysOf(terms: Term[], opening: string): Term[][] {
  const selected = clauses(terms, "select");
  return clauses(terms, opening)
    .flat()
    .flatMap((key) => {
      const [only, ...rest] = key.filter(({ text }) => !/^(asc|desc)$/.test(text));
      if (!only || rest.length > 0) return [key];
      const meant = selected.flatMap((items) =>
        items.filter((item, at) => only.text === `${at + 1}` || only.text === item.at(-1)?.text),
      );
      return meant.length > 0 ? meant : [key];
    });
}

/** Each use of `operator` among the terms, with what stands on its left and the constant on its right, if any. */
function operations(terms: Term[], operator: string) {
  return terms.flatMap((term, at) => {
    if (term.text !== operator || term.isName) return [];
    let start = at - 1;
    while (/^(over|filter)$/.test(terms[start]?.text ?? "")) start--;
    if (terms[start]?.text === "end") start = terms.findLastIndex(({ text }, i) => i < at && text === "case");
    while (/^[*/%]$/.test(terms[start - 1]?.text ?? "")) start -= 2;
    const left = terms.slice(Math.max(start, 0), at);
    const constant = /^[\d$?:@].*/.exec(terms[at + 1]?.text ?? "")?.[0];
    // Two operations share a key when they divide the same name by the same constant.
    const keys = flat(left).flatMap(({ isName, text }) => (isName ? `${text}/${constant}` : []));
    return { at: term.at, left, constant, keys };
  });
}

/** What a query does with names. Names are not resolved, so two tables' columns of one name count as one. */
export class Usage {
  readonly #sql: string;
  /** The query's terms, and those of each pair of brackets in it. */
  readonly #lists: Term[][];

  constructor(sql: string) {
    this.#sql = sql;
    this.#lists = [parse(sql)];
    for (const terms of this.#lists) for (const { inner } of terms) if (inner) this.#lists.push(inner);
  }

  names(name: string): boolean {
    return this.#lists.some((terms) => terms.some((term) => term.text === name));
  }

  /** Whether it names the column, or selects every column. */
  reads(column: string): boolean {
    const selectsAll = (terms: Term[]) =>
      terms.some(({ text }, at) => text === "*" && /^(select|distinct|,)$/.test(terms[at - 1]?.text ?? ""));
    return this.names(column) || this.#lists.some(selectsAll);
  }

  /** Each name that is matched against a text, as in `name = 'Ann'` or `name like 'A%'`. */
  lookups(): { column: string; operator: string; literal: string }[] {
    return this.#lists.flatMap((terms) =>
      terms.flatMap(({ text: operator }, at) => {
        const [left, right] = [terms[at - 1], terms[at + 1]];
        if (!/^(=|like)$/.test(operator) || !left?.isName || !right?.text.startsWith("'")) return [];
        const [literal = ""] = this.#sql.slice(right.at).match(TOKEN) ?? [];
        return { column: left.text, operator, literal };
      }),
    );
  }

  uses(column: string, use: Use): boolean {
    const yields = (terms: Term[], names: Set<string>): boolean =>
      terms.some((term, at) => {
        const [before, after] = [terms[at - 1]?.text ?? "", terms[at + 1]?.text ?? ""];
        const tested = /^(case|when)$/.test(before) || COMPARISON.test(before) || COMPARISON.test(after);
        if (tested || terms.slice(0, at).some(({ text }) => text === "from")) return false;
        if (!term.inner) return names.has(term.text);
        // A cast gives text the order of numbers, though it too reads only the leading digits.
        return (
          PASSES_ON.test(term.text) &&
          (use === "calculated" || term.text !== "cast") &&
          yields(term.inner, names)
        );
      });
    const names = this.#withAliases([column], yields);
    const isNumber = (term: Term | undefined) => /^(\.?\d|-$)/.test(term?.text ?? "");
    // A placeholder may hold a date or a name, so it counts only for a column of figures.
    const isBound = (term: Term) => use === "ranked" && /^[$?:@]/.test(term.text);
    const applies = { calculated: ADDS, ranked: /^(min|max)$/, compared: undefined }[use];
    return this.#lists.some(
      (terms) =>
        (use === "ranked" && keysOf(terms, "order by").some((key) => yields(key, names))) ||
        terms.some((term, at) => {
          if (term.inner && applies?.test(term.text)) return yields(term.inner, names);
          const [left, right] = [terms[at - 1], terms[at + 1]];
          if (term.isName || !left || !right || !isValue(left)) return false;
          const counts =
            use === "calculated"
              ? ARITHMETIC.test(term.text)
              : ORDER.test(term.text) && [left, right].some((side) => isNumber(side) || isBound(side));
          return counts && (yields([left], names) || yields([right], names));
        }),
    );
  }

  /**
   * The query as it is `meant`. SQLite drops the remainder when both sides happen to be whole, so the same query
   * would be right one week and wrong the next. Each `/` is therefore made exact, unless it divides by a constant and
   * - owes nothing to the `columns`, as in `(month + 2) / 3` for a quarter or `count(*) / 2` for a median,
   * - has its remainder taken too, or is grouped by, or
   * - divides only columns that are `whole`. These may be mistakes, and `exact` is the query with them made exact too.
   */
  divided(columns: NumberColumn[]): { meant: string; exact: string } {
    const holds = (terms: Term[], names: Set<string>): boolean =>
      terms.some(({ text, inner }) => {
        if (!inner) return names.has(text);
        const isWhole = COUNTS.test(text) || (text === "cast" && /int/.test(inner.at(-1)?.text ?? ""));
        // A subquery's value is what it selects.
        const from = inner.findIndex((term) => term.text === "from");
        return !isWhole && holds(from < 0 ? inner : inner.slice(0, from), names);
      });
    const namesOf = (some: NumberColumn[]) =>
      this.#withAliases(
        some.map(({ name }) => name),
        holds,
      );
    const [numbers, fractional] = [namesOf(columns), namesOf(columns.filter(({ whole }) => !whole))];
    const groups = this.#lists
      .flatMap((terms) => keysOf(terms, "group by"))
      .flatMap((key) => [key, ...flat(key).map(({ inner }) => inner ?? [])]);
    const intended = new Set(
      [
        ...this.#lists.flatMap((terms) => operations(terms, "%")),
        ...groups.flatMap((terms) => operations(terms, "/")),
      ].flatMap(({ keys }) => keys),
    );
    const divisions = this.#lists.flatMap((terms) => operations(terms, "/"));
    const exactFor = (names: Set<string>) => {
      const places = divisions
        .filter(
          ({ left, constant, keys }) =>
            !constant || (holds(left, names) && !keys.some((key) => intended.has(key))),
        )
        .map(({ at }) => at);
      const cuts = [0, ...places.sort((a, b) => a - b)];
      return cuts.map((from, at) => this.#sql.slice(from, cuts[at + 1])).join("* 1.0 ");
    };
    return { meant: exactFor(fractional), exact: exactFor(numbers) };
  }

  /** The names, and every alias of an expression that `derives` from one of them. */
  #withAliases(columns: string[], derives: (expression: Term[], names: Set<string>) => boolean): Set<string> {
    const aliases = this.#lists.flatMap((terms) => {
      let start = 0;
      return terms.flatMap((term, at) => {
        const before = terms[at - 1];
        if (/^(,|select)$/.test(term.text)) start = at + 1;
        const isAlias = term.isName && (before?.text === "as" || isValue(before));
        return isAlias && /^(,|from)$/.test(terms[at + 1]?.text ?? ",")
          ? { name: term.text, expression: terms.slice(start, at) }
          : [];
      });
    });
    const names = new Set(columns);
    for (let size = -1; size < names.size; ) {
      size = names.size;
      for (const { name, expression } of aliases) if (derives(expression, names)) names.add(name);
    }
    return names;
  }
}
