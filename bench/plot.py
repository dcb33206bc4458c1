"""Draws the table of operators in docs/performance.md as docs/performance.svg. Needs matplotlib."""

import re
from pathlib import Path

from matplotlib import rc_context, ticker
from matplotlib.figure import Figure

PAGE = Path(__file__).resolve().parent.parent / "docs/performance.md"
# Columns of the table, with their colours and markers.
SERIES = {
    "Floor": ("#888888", "|"),
    "CUDA": ("#009e73", "o"),
    "Vulkan": ("#d55e00", "^"),
    "OpenCL": ("#0072b2", "v"),
    "CPU": ("#cc79a7", "s"),
    "Fastest peer": ("#000000", "x"),
}


def table_of_cases() -> list[dict[str, str]]:
    table = next(block for block in PAGE.read_text().split("\n\n") if block.startswith("| Case | Work |"))
    heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    return [dict(zip(heading, row, strict=True)) for row in rows if row[0]]


def milliseconds(cell: str) -> float:
    """The number that ends the cell, or NaN, which is not drawn."""
    found = re.search(r"([\d.]+)( †)?$", cell)
    return float(found[1] if found else "nan")


def main() -> None:
    cases = table_of_cases()
    names = [case["Case"].strip("`") for case in cases]
    figure = Figure(figsize=(9, 1.2 + 0.27 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for column, (colour, marker) in SERIES.items():
        times = [milliseconds(case[column]) for case in cases]
        axes.plot(times, names, marker, color=colour, fillstyle="none", markeredgewidth=1.5, label=column)
    axes.set(xscale="log", xlabel="Milliseconds: further left is faster", ylim=(len(cases) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.grid(color="#e8e8e8")
    figure.legend(loc="outside upper center", ncols=len(SERIES), frameon=False)
    # The same table gives the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "pixmoor"}):
        figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
