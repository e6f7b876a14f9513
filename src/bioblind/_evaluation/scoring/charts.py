"""The charts: accuracy by period, the steps of the name test, and each config's accuracy against its baseline."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from markupsafe import Markup

from bioblind._core.dates import parse_date
from bioblind._evaluation.scoring.records import ModelFigures, Steps
from bioblind._io.rendering import one_line, render_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX*"
_LONGEST_NAME = 60
_FEWEST_PERIODS = 3
# Text stays text, so a name is never taken for mathematics, and the same scores give the same bytes.
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "bioblind",
    "pdf.fonttype": 42,
    "font.size": 10,
}

Form = Literal["svg", "pdf"]


def chart_file(models: Sequence[ModelFigures], form: Form) -> bytes:
    """Draw the leading chart: the steps of the name test, if any model has them."""
    steps = _steps_of(models)
    return steps_file(steps, form) if steps else _saved(lambda: _accuracy_chart(models), form)


def steps_file(steps: Mapping[str, Steps], form: Form) -> bytes:
    return _saved(lambda: _steps_chart(steps), form)


def inline_charts(models: Sequence[ModelFigures]) -> list[Markup]:
    """Draw the charts for a page, the leading one first. Each says in words what it shows."""
    steps = _steps_of(models)
    charts = {
        "Each config's accuracy, against its best baseline. The table has the figures.": _saved(
            lambda: _accuracy_chart(models), "svg"
        )
    }
    if steps:
        in_words = (
            f"{name}: {', '.join(f'{title} {value:.0%}' for title, value, _ in step_rows(own))}."
            for name, own in steps.items()
        )
        charts = {f"Accuracy at each step. {' '.join(in_words)}": steps_file(steps, "svg"), **charts}
    if dated := [scores for scores in models if len(scores.clean["periods"]) >= _FEWEST_PERIODS]:
        label = "Accuracy on the items that are new after each date, with each model's cutoff marked."
        charts = {label: _saved(lambda: _periods_chart(dated), "svg"), **charts}
    opening = Markup('<svg role="img" aria-label="{}"')
    return [opening.format(label) + Markup(file.decode().partition("<svg")[2]) for label, file in charts.items()]


def in_a_notebook(models: Sequence[ModelFigures], lead: str = "") -> str:
    """Render the verdicts, the leading chart and a short table, to stand in a notebook's own page."""
    return render_page(__package__, "notebook.html", lead=lead, models=models, chart=inline_charts(models)[0])


def step_rows(steps: Steps) -> list[tuple[str, float, list[float] | None]]:
    """List the title, the accuracy and the interval of chance, and of each step that was asked."""
    rows = ((step["title"], step["accuracy"], step["ci95"]) for step in steps["asked"])
    return [("Chance", steps["chance"], None), *rows]


def configs_of(models: Sequence[ModelFigures]) -> list[str]:
    return list(dict.fromkeys(config for scores in models for config in scores.configs))


def best_baseline(models: Sequence[ModelFigures], config: str) -> float:
    return max(found["accuracy"] for scores in models for found in scores.baselines.get(config, {}).values())


def _steps_of(models: Sequence[ModelFigures]) -> dict[str, Steps]:
    return {scores.model: steps for scores in models if (steps := scores.recall["steps"])}


def _saved(draw: Callable[[], "Figure"], form: Form) -> bytes:
    import matplotlib

    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        draw().savefig(file, format=form, metadata={"Date" if form == "svg" else "CreationDate": None})
    return file.getvalue()


def _look(number: int) -> dict[str, Any]:
    return {"marker": _MARKERS[number % len(_MARKERS)], "color": _COLOURS[number % len(_COLOURS)], "clip_on": False}


def _legend_name(model: str) -> str:
    return one_line(model)[-_LONGEST_NAME:]


def _steps_chart(models: Mapping[str, Steps]) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.2 + 0.2 * len(models)), layout="constrained")
    axes = figure.subplots()
    marks: list[Any] = []
    most_steps_first = sorted(map(step_rows, models.values()), key=len, reverse=True)
    titles = list(dict.fromkeys(title for rows in most_steps_first for title, *_ in rows))
    for number, steps in enumerate(models.values()):
        offset = 0.25 * ((number + 0.5) / len(models) - 0.5)
        places = [titles.index(title) + offset for title, *_ in step_rows(steps)]
        accuracy, low, high = 100 * np.array([[value, *(ends or [value] * 2)] for _, value, ends in step_rows(steps)]).T
        marks.append(axes.errorbar(places, accuracy, yerr=np.abs([accuracy - low, high - accuracy]), **_look(number)))
    axes.set(xlim=(-0.4, len(titles) - 0.6), ylim=(None, 100), ylabel="Right answers (%), with 95% intervals")
    axes.set_xticks(range(len(titles)), titles)
    axes.grid(axis="y", color="#eef1f4")
    axes.spines[["top", "right"]].set_visible(False)
    names = [f"{_legend_name(name)} ({steps['n']:,} items)" for name, steps in models.items()]
    figure.legend(marks, names, loc="outside upper center", frameon=False)
    return figure


def _periods_chart(models: Sequence[ModelFigures]) -> "Figure":
    from matplotlib.dates import ConciseDateFormatter, date2num
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.2 + 0.2 * len(models)), layout="constrained")
    axes = figure.subplots()
    marks: list[Any] = []
    for number, scores in enumerate(models):
        periods, look = scores.clean["periods"], _look(number)
        days = [parse_date(period["public_after"], "The key").first for period in periods]
        accuracy, low, high = 100 * np.array([[period["accuracy"], *period["ci95"]] for period in periods]).T
        marks.append(axes.errorbar(np.array(days), accuracy, yerr=np.abs([accuracy - low, high - accuracy]), **look))
        if cutoff := scores.clean["cutoff"]:
            place = date2num(parse_date(cutoff, "--cutoff").last)  # type: ignore[no-untyped-call]
            axes.axvline(place, color=look["color"], linestyle="--")
    axes.set(ylim=(0, 100), ylabel="Right answers (%), with 95% intervals", xlabel="New after (dashed: the cutoff)")
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(marks, [_legend_name(scores.model) for scores in models], loc="outside upper center", frameon=False)
    return figure


def _accuracy_chart(models: Sequence[ModelFigures]) -> "Figure":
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
        errors = np.abs([accuracy - low, high - accuracy])
        marks.append(axes.errorbar(accuracy, places, xerr=errors, linestyle="", markersize=4, **_look(number)))
    axes.set(xlim=(0, 100), ylim=(len(configs) - 0.5, -0.5), xlabel="Accuracy (%), with its 95% interval")
    axes.set_yticks(rows, configs)
    axes.spines[["top", "right"]].set_visible(False)
    names = ["Best baseline", *(_legend_name(scores.model) for scores in models)]
    figure.legend(marks, names, loc="outside upper center", ncols=2, frameon=False)
    return figure
