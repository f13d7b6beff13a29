"""A table's figures as bars on a logarithmic scale, in SVG."""

import math
from html import escape

from harness import Table

COLOURS = ("#1f6fb2", "#d9822b", "#3a9a5c", "#8a8a8a")
LEFT, SPAN, BAR = 290, 400, 11


def bars(table: Table) -> str:
    """A group of bars for each row, named by its first cell. Cells of text have no bar."""
    columns = [list(table.columns).index(name) for name in table.plot]
    groups = [(str(row[0]), [row[column] for column in columns]) for row in table.rows]
    numbers = [v for _, values in groups for v in values if isinstance(v, int | float) and v > 0]
    low = math.floor(math.log10(min(numbers, default=1)) - 0.05)
    high = math.ceil(math.log10(max(numbers, default=1)))
    top, step = 16 * len(columns) + 12, BAR * len(columns) + 8
    bottom = top + step * len(groups)

    def x(value: float) -> float:
        return LEFT + SPAN * (math.log10(value) - low) / (high - low)

    def text(left: float, y: float, anchor: str, words: str) -> str:
        return f'<text x="{left:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'

    def bar(y: float, width: float, series: int) -> str:
        size = f'width="{width:.0f}" height="{BAR - 1}"'
        return f'<rect x="{LEFT}" y="{y}" {size} fill="{COLOURS[series]}"/>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for series, name in enumerate(table.plot):
        parts += [
            bar(6 + 16 * series, BAR, series),
            text(LEFT + 16, 15 + 16 * series, "start", name),
        ]
    for power in range(low, high + 1):
        parts.append(f'<path d="M{x(10.0**power):.0f} {top}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x(10.0**power), bottom + 14, "middle", f"{10.0**power:g}"))
    for index, (name, values) in enumerate(groups):
        y = top + step * index
        parts.append(text(LEFT - 8, y + step / 2, "end", name))
        for series, value in enumerate(values):
            if isinstance(value, int | float) and value > 0:
                parts.append(bar(y + BAR * series, x(value) - LEFT, series))
    size = f'width="{LEFT + SPAN + 30}" height="{bottom + 22}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
