"""Draws speed.svg from speed.json, the measured seconds of the 20-root run. Run it after changing those."""

import json
import math
from pathlib import Path

HERE = Path(__file__).parent
LEFT, WIDTH, ROW = 70, 520, 58
DECADES = range(-3, 4)
COLORS = {"tfinit": "#1a7f64", "OpenTofu": "#9aa4ae"}


def position(seconds: float) -> float:
    return LEFT + WIDTH * (math.log10(seconds) - DECADES[0]) / (DECADES[-1] - DECADES[0])


def label(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.3g} s" if seconds < 100 else f"{seconds:.0f} s"


def main() -> None:
    scenarios: dict[str, dict[str, float]] = json.loads((HERE / "speed.json").read_text())
    bottom = 40 + ROW * len(scenarios)
    parts = [f'<text x="{LEFT}" y="22" font-weight="bold">Time to initialise 20 roots (log scale)</text>']
    for decade in DECADES:
        x = position(10**decade)
        parts.append(f'<path d="M{x:.0f} 36V{bottom}" stroke="#e1e4e8"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 16}" text-anchor="middle">{label(10**decade)}</text>')
    for row, (scenario, times) in enumerate(scenarios.items()):
        top = 44 + ROW * row
        parts.append(f'<text x="{LEFT - 10}" y="{top + 25}" text-anchor="end">{scenario}</text>')
        for index, (runner, seconds) in enumerate(times.items()):
            y, end = top + 21 * index, position(seconds)
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="19" fill="{COLORS[runner]}"/>')
            parts.append(f'<text x="{end + 6:.0f}" y="{y + 14}">{runner} {label(seconds)}</text>')
    size = f'width="700" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#24292f">'
    (HERE / "speed.svg").write_text("\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
