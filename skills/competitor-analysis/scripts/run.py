import json
from pathlib import Path

SKILL = Path(__file__).parent.parent

SQL = """
select ours.name as ours, theirs.name as competitor, ours.price as our_price, theirs.price as their_price,
       iif('text' in (typeof(ours.price), typeof(theirs.price)), null,
           round(100.0 * (ours.price - theirs.price) / ours.price, 1)) as gap_percent,
       theirs.product as theirs, theirs.category, theirs.strength, theirs.weakness
from competitors as theirs left join products as ours on ours.sku = theirs.our_sku
order by gap_percent desc
"""

NAMES = ("competitor", "category", "ours", "theirs")
PRICES = ("ours", "competitor", "our_price", "their_price", "gap_percent")
PROFILES = ("competitor", "theirs", "strength", "weakness")


def bundled(path):
    return (SKILL / path).read_text(encoding="utf-8")


def fits(row, about):
    """A closing "s" is dropped, so that "monitors" finds "27-inch 4K Monitor"."""
    wanted = about.strip().casefold().removesuffix("s")
    return any(wanted in str(row[name] or "").casefold() for name in NAMES)


def run(inputs, cadre):
    say = json.loads(bundled("assets/words.json"))[inputs["language"]]
    about = inputs["about"]
    everything = cadre.tool("data.query", {"sql": SQL})["rows"]
    rows = [row for row in everything if fits(row, about)]
    if not rows:
        known = sorted({str(row[name]) for row in everything for name in NAMES[:2] if row[name]})
        return say["none"].format(about=about, known=", ".join(known))

    priced = [row for row in rows if row["gap_percent"] is not None]
    gaps = [row["our_price"] - row["their_price"] for row in priced]
    counts = [len(gaps), sum(gap < 0 for gap in gaps), sum(gap > 0 for gap in gaps)]
    figures = list(zip(say["figures"], counts))
    comparison = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    advice = cadre.prompt(f"{bundled('references/advice.md')}\nWrite in {say['language']}.\n\n{comparison}")

    prices = {"rows": priced, "columns": PRICES, "headings": say["priceColumns"]}
    profiles = {"rows": rows, "columns": PROFILES, "headings": say["profileColumns"]}
    sections = [
        {"heading": say["advice"], "body": advice},
        {"heading": say["prices"], "body": say["gap"], "table": prices},
        {"heading": say["profiles"], "table": profiles},
    ]
    report = cadre.tool(
        "report.write", {"title": say["title"], "subtitle": about, "figures": figures, "sections": sections}
    )
    summary = " · ".join(f"{label}: {count}" for label, count in figures)
    return f"# {say['title']}\n\n{summary}\n\n{advice}\n\n{report['html']}"
