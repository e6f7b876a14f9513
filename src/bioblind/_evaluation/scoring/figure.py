"""Accuracy by config, against the score to beat."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from markupsafe import Markup

from bioblind._evaluation.scoring.scoring import Scores
from bioblind._io.escaping import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX*"
_LONGEST_NAME = 60


def figure_file(models: Sequence[Scores], form: Literal["svg", "pdf"]) -> bytes:
    """The same scores give the same bytes. Text stays text, so a name is never taken for mathematics."""
    import matplotlib

    file = io.BytesIO()
    style = {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "bioblind",
        "pdf.fonttype": 42,
        "font.size": 9,
    }
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        _drawn(models).savefig(file, format=form, metadata={"Date" if form == "svg" else "CreationDate": None})
    return file.getvalue()


def inline_figure(models: Sequence[Scores]) -> Markup:
    document = figure_file(models, "svg").decode()
    return Markup(document[document.index("<svg") :])


def configs_of(models: Sequence[Scores]) -> list[str]:
    return list(dict.fromkeys(config for scores in models for config in scores.configs))


def best_baseline(models: Sequence[Scores], config: str) -> float:
    return max(found["accuracy"] for scores in models for found in scores.baselines.get(config, {}).values())


def _drawn(models: Sequence[Scores]) -> "Figure":
    from matplotlib.figure import Figure

    configs = configs_of(models)
    height = 0.9 + len(configs) * (0.25 + 0.13 * len(models)) + 0.1 * len(models)
    figure = Figure(figsize=(6.8, height), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(configs))
    baselines = [100 * best_baseline(models, config) for config in configs]
    marks: list[Any] = [axes.barh(rows, baselines, height=0.86, color="#e4e8ed")]
    for number, scores in enumerate(models):
        offset = 0.8 * ((number + 0.5) / len(models) - 0.5)
        accuracy, low, high = (
            100 * np.array([[found["accuracy"], *found["ci95"]] for found in scores.configs.values()]).T
        )
        places = [configs.index(config) + offset for config in scores.configs]
        look = _MARKERS[number % len(_MARKERS)]
        colour = _COLOURS[number % len(_COLOURS)]
        errors = np.abs([accuracy - low, high - accuracy])
        marks.append(axes.errorbar(accuracy, places, xerr=errors, fmt=look, color=colour, markersize=4, clip_on=False))
    axes.set(xlim=(0, 100), ylim=(len(configs) - 0.5, -0.5), xlabel="Accuracy (%), with its 95% interval")
    axes.set_yticks(rows, configs)
    axes.spines[["top", "right"]].set_visible(False)
    names = ["Best baseline", *(one_line(scores.model)[-_LONGEST_NAME:] for scores in models)]
    figure.legend(marks, names, loc="outside upper center", ncols=2, frameon=False)
    return figure
