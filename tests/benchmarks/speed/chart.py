"""Runs among the peers. One panel of bars for each measure."""

import json
import sys

from matplotlib.figure import Figure

given = json.load(sys.stdin)
figure = Figure(figsize=(10, 5), layout="constrained")
figure.get_layout_engine().set(h_pad=0.12, w_pad=0.15)
for axes, (title, bars) in zip(figure.subplots(3, 2).flat, given["panels"].items(), strict=True):
    colours = ["#4548d0" if name.startswith("Gateway") else "#a3a8b4" for name in bars]
    drawn = axes.barh(list(bars), list(bars.values()), color=colours, height=0.62)
    axes.bar_label(drawn, [f"{value:.{0 if value >= 100 else 1}f}" for value in bars.values()], padding=4)
    axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
    axes.set(xticks=[], xlim=(0, 1.15 * max(bars.values())), ylim=(len(bars) - 0.4, -0.6))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
figure.savefig(given["file"], dpi=110)
print("null")
