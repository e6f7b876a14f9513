"""The gap against the share of items that a model was trained on."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

_TITLES = {"upstream": "Trained on GenAge's own rows", "main": "Trained on the entries of main"}
_LINES = {
    "coarse": ("main_coarse minus counterfactual_coarse", "#b42318", "o"),
    "counterfactual": ("main minus counterfactual", "#4c78a8", "s"),
}


def draw(results: Sequence[Mapping[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    panels = figure.subplots(1, len(_TITLES), sharey=True)
    for panel, (form, title) in zip(panels, _TITLES.items(), strict=True):
        runs = [run for run in results if run["form"] == form]
        shares = [100 * run["share"] for run in runs]
        for pair, (label, colour, marker) in _LINES.items():
            lows, highs = ([100 * run[pair]["ci95"][end] for run in runs] for end in (0, 1))
            panel.fill_between(shares, lows, highs, color=colour, alpha=0.15, linewidth=0)
            panel.plot(shares, [100 * run[pair]["gap"] for run in runs], color=colour, marker=marker, label=label)
        panel.axhline(100 * runs[0]["honest_gap"], color="#5b6877", linestyle=":", label="An honest reader's gap")
        panel.set(title=title, xlabel="Items seen in training (%)", xticks=shares)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Gap in accuracy (points)")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False, fontsize=9
    )
    with mpl.rc_context({"svg.hashsalt": "bioblind"}):
        figure.savefig(path, metadata={"Date": None})
