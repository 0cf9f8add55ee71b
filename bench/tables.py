"""Writes one card's figures, from upsweep-bench --json, into the tables of Markdown pages.

A row names its case in a comment in its first cell, as <!-- scan/float -->. With "slowest" or "fastest" before it,
the name is the start of several, and the row takes that one by its share of a copy. A column's heading names a card
and a measure, as "H100, of copy". A card that has no columns yet gets those of the first card.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Case = dict[str, Any]

MEASURES: dict[str, Callable[[Case], str]] = {
    "µs": lambda case: f"{case['upsweep_us']:,.{1 if case['upsweep_us'] < 100 else 0}f}",
    "of copy": lambda case: f"{case['of_copy']:.0%}" if case["useful_bytes"] else "",
    **dict.fromkeys(
        (f"\N{MULTIPLICATION SIGN} {peer}" for peer in ("CUB", "atomics")),
        lambda case: ratio(case["peer_us"] / case["upsweep_us"]) if "peer_us" in case else "",
    ),
}
CASE_NAME = re.compile(r"<!-- (?:(slowest|fastest) )?(.+?) -->")
TABLE = re.compile(r"(?:^\|.*\|\n)+", re.MULTILINE)


def ratio(x: float) -> str:
    return f"{x:.{2 if x < 10 else 0}f}"


def find_case(label: str, cases: list[Case]) -> Case:
    named = CASE_NAME.search(label)
    if named is None:
        sys.exit(f"the row '{label}' names no case")
    extreme, name = named.groups()
    found = [case for case in cases if case["name"] == name or (extreme and case["name"].startswith(name))]
    if not found:
        sys.exit(f"the results have no case '{name}'")
    for case in found:
        if not case["right"]:
            sys.exit(f"the output of '{case['name']}' was wrong")
    return (max if extreme == "fastest" else min)(found, key=lambda case: case["of_copy"])


def fill_table(table: str, card: str, cases: list[Case]) -> str:
    if not CASE_NAME.search(table):
        return table
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    if not any(heading.startswith(f"{card}, ") for heading in headings):
        first = headings[1].partition(", ")[0]
        headings += [heading.replace(first, card) for heading in headings if heading.startswith(f"{first}, ")]
    for row in rows:
        row += [""] * (len(headings) - len(row))
        for column, heading in enumerate(headings):
            if heading.startswith(f"{card}, "):
                row[column] = MEASURES[heading.partition(", ")[2]](find_case(row[0], cases))
    return "".join(f"| {' | '.join(row)} |\n" for row in [headings, ["---"] * len(headings), *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("card", help="its name in the headings, such as H100")
    parser.add_argument("results", type=Path)
    parser.add_argument("pages", type=Path, nargs="+")
    given = parser.parse_args()
    results = json.loads(given.results.read_bytes())
    if given.card not in results["card"]:
        sys.exit(f"the results are from '{results['card']}', and not from '{given.card}'")
    cases = [
        {**case, "of_copy": case["useful_bytes"] / case["upsweep_us"] / 1e3 / results["copy_gbps"]}
        for case in results["cases"]
    ]
    # No page is written unless all can be.
    filled = {
        page: TABLE.sub(lambda table: fill_table(table[0], given.card, cases), page.read_text(encoding="utf-8"))
        for page in given.pages
    }
    for page, text in filled.items():
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
