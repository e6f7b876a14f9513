"""The scores of models and of embeddings, as people read them in a terminal."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import bioblind
from bioblind._cli.views import say, table

if TYPE_CHECKING:
    from bioblind import Comparison, LmEvalTasks, ProbeScores, RunPlan, Scorecard, Scores
    from bioblind._evaluation.comparing.scorecard import Card
    from bioblind._evaluation.scoring.calculator import CalculatorEffect
    from bioblind._evaluation.scoring.records import Gap


_BAR = 25
_FEWEST_TELLING_PAIRS = 6  # all right by luck once in 64 times
_ON_THE_PAGE = ("classes", "confusion", "slices", "calibration", "unusable")

_STRATA = {"understudied": "Genes with 0 to 10 articles (T3: 0 to 5, at the earlier date)", "all": "All genes"}
_T3 = ("t3", "t3_novel", "t3_family_restricted")


def document(result: "Scores | Comparison | Scorecard | RunPlan") -> object:
    """Give what `--json` prints: the figures, without the replies."""
    if isinstance(result, bioblind.Scores):
        return result.as_json() | {"page": result.page}
    if isinstance(result, bioblind.Comparison):
        return vars(result) | {"models": {name: document(own) for name, own in result.models.items()}}
    if isinstance(result, bioblind.Scorecard):
        return vars(result) | {"datasets": {name: document(own) for name, own in result.datasets.items()}}
    return result


def scores(result: "Scores") -> None:
    say(f"{result.model} on {result.dataset} {result.version}, split {result.split}", "bold")
    _verdict(result)
    has_unusable = any(any(config["unusable"].values()) for config in result.configs.values())
    columns = {
        name: {
            "Scored": config["n"],
            "Missing": config["missing"],
            "Invalid": config["invalid"],
            **{f"  {why.replace('_', ' ')}": count for why, count in config["unusable"].items() if has_unusable},
            "Accuracy": f"{config['accuracy']:.1%}",
            "95% interval": _range(config["ci95"]),
            "Balanced accuracy": f"{config['balanced_accuracy']:.1%}",
            "Macro F1": _figure(config["macro_f1"]),
            "Kappa": _figure(config["kappa"]),
            "Accuracy, extracted": f"{result.extracted['configs'][name]['accuracy']:.1%}",
            "Best baseline": f"{max(found['accuracy'] for found in result.baselines[name].values()):.1%}",
            **({"Calibration error": _figure(config["calibration"]["ece"])} if config["calibration"] else {}),
        }
        for name, config in result.configs.items()
    }
    figures = dict.fromkeys(figure for column in columns.values() for figure in column)
    table(["", *columns], [(name, *(column.get(name, "") for column in columns.values())) for name in figures])
    gaps = {f"main minus {name}": gap for name, gap in result.gaps.items()}
    if pair := result.recall["pair"]:
        gaps = {" minus ".join(result.recall["configs"][:2]): pair, **gaps}
    for compared, gap in gaps.items():
        _gap(compared, gap)
    for name, config in result.configs.items():
        for group, found in config.items():
            if isinstance(found, dict) and group not in _ON_THE_PAGE and _figures(found):
                say(f"{name}, {group}: {_figures(found)}")
    if result.advisor_agreement:
        say(f"Advisor against the sheet: {_figures(result.advisor_agreement)}")
    beside_a_gap = {gap["warning"] for gap in gaps.values()}
    for warning in result.warnings:
        if warning not in beside_a_gap:
            say(warning, "yellow")
    say(f"Page: {result.page}")


def _verdict(result: "Scores") -> None:
    from bioblind._evaluation.scoring.charts import step_rows

    say(result.clean["reason"], "bold green" if result.clean["n"] else "")
    if result.holdout:
        say(result.holdout["reason"], "bold")
    if steps := result.recall["steps"]:
        rows = [
            (title, f"{value:.1%}", _range(ends) if ends else "", "#" * round(_BAR * value))
            for title, value, ends in step_rows(steps)
        ]
        table([f"On {steps['n']:,} items", "Right", "95% interval", ""], rows)
    say(f"{result.recall['reason']}\n" if result.recall["configs"] else "", "bold")


def comparison(result: "Comparison") -> None:
    headers, *rows, baselines = result.table
    first = next(iter(result.models.values()))
    for name, own in result.models.items():
        say(name, "bold")
        _verdict(own)
    say(
        f"{first.dataset} {first.version}, {first.n_items:,} items of {first.split}. Accuracy in percent (95%).", "bold"
    )
    table(["", *(row[0] for row in rows), baselines[0]], list(zip(headers, *rows, baselines, strict=True))[1:])
    if result.conclusion:
        say(result.conclusion, "bold")
    for effect in result.calculator:
        _calculator_effect(effect)
    for name, own in result.models.items():
        for config, figures in own.configs.items():
            for group in ("order", "calculator"):
                if isinstance(counts := figures.get(group), dict):
                    say(f"{name} on {config}, {group}: {_figures(counts)}")
    for warning in _warnings_of(result):
        say(warning, "yellow")
    scorecard(result.scorecard)
    say(f"\nPage: {result.page}")
    say(f"A paragraph for a paper: {result.page and result.page.with_name('scorecard.md')}")


def _warnings_of(result: "Comparison") -> list[str]:
    from bioblind._evaluation.comparing.summary import merged_warnings

    return [*merged_warnings(list(result.models.values())), *result.warnings]


def scorecard(card: "Card") -> None:
    headers, *rows = card.table
    say("\nScorecard", "bold")
    table(headers, ([*row[:2], *(cell.replace(" (", "\n(") for cell in row[2:])] for row in rows))
    for note in card.notes:
        say(note)


def demo(result: Mapping[str, Any]) -> None:
    folder = result["releases"][0].path.parent
    say(f"Built {len(result['releases'])} datasets of invented items in {folder}. Each has a qc/report.html.")
    say("Two invented models answered the evidence pairs. One reasons, and one has memorised each variant's class.")
    scorecard(result["scorecard"])
    say(f"Page: {result['page']}")
    say("\nNext, build the real dataset and ask a real model:", "bold")
    say("  bioblind build clingen --out out/clingen")
    say("  bioblind run out/clingen --model PROVIDER/MODEL --out runs")


def run(result: "Comparison | Scorecard | RunPlan") -> None:
    if isinstance(result, bioblind.Comparison):
        comparison(result)
    elif isinstance(result, bioblind.Scorecard):
        for name, own in result.datasets.items():
            for warning in [*_warnings_of(own), *filter(None, [own.conclusion])]:
                say(f"{name}: {warning}", "yellow")
        scorecard(result.scorecard)
        say("\n" + "\n\n".join(result.scorecard.paragraphs.values()))
        say(f"\nPage: {result.page}")
    else:
        for name, plan in (result.datasets or {"": result}).items():
            say(f"{name}{': ' * bool(name)}{plan.items:,} items of {plan.split}, in {', '.join(plan.configs)}.", "bold")
            _what_a_run_can_show(plan)
        tokens = f"about {result.input_tokens:,} tokens of input and roughly {result.output_tokens:,} of output"
        say(f"{result.requests:,} requests are to be made, with {tokens}.", "bold")


def _what_a_run_can_show(result: "RunPlan") -> None:
    if result.clean_margin is None:
        say("It gives no clean score: that needs evidence pairs, or a cutoff and 30 items that are newer.")
    else:
        margin = f"a margin of about {100 * result.clean_margin:.0f} points"
        say(f"The clean score would rest on {result.clean_items:,} items or pairs, with {margin}.")
    if result.detectable_training is not None:
        lead = f"a lead of {100 * result.detectable_training:.0f} points on the published part"
        say(f"The held-out test would find {lead} four times in five.")
    if result.detectable_gap is not None:
        lead = f"a lead of {100 * result.detectable_gap:.0f} points for the true name"
        say(f"With {result.lookalikes:,} look-alikes, {lead} would be found four times in five.")
    if result.sibling_pairs >= _FEWEST_TELLING_PAIRS:
        say(f"The name test also has {result.sibling_pairs:,} pairs of siblings, which cost no request.")
    elif result.detectable_gap is None:
        say("The name test cannot give `found`: that needs 30 names with a look-alike, or six pairs of siblings.")
    say(f"The name test {'can' if result.can_rule_out else 'cannot'} give `not_found` with these items and configs.")


def _calculator_effect(effect: "CalculatorEffect") -> None:
    say(f"{effect['model']} on {effect['config']}, {effect['judged'].replace('_', ' ')}, {effect['n']:,} items:")
    say(
        f"  {effect['wrong_in_plain_arm']:.1%} wrong without a calculator, which mends {effect['gap']:+.1%} "
        f"({_range(effect['ci95'])}). {effect['wrong_after_calculating']:.1%} wrong after calculating, and "
        f"{effect['wrong_without_calculating']:.1%} with the calculator unused."
    )


def _gap(compared: str, gap: "Gap") -> None:
    test = f"McNemar's p = {gap['mcnemar_p']:.2g}, n = {gap['n']:,}"
    say(f"{compared}: {gap['gap']:+.1%} ({_range(gap['ci95'])}), {test}")
    if (valid := gap["valid_pairs"]) and valid["n"] < gap["n"]:
        say(f"  on {valid['n']:,} valid pairs: {valid['gap']:+.1%} ({_range(valid['ci95'])})")
    if gap["warning"]:
        say(f"  {gap['warning']}", "yellow")


def lm_eval_tasks(result: "LmEvalTasks") -> None:
    say(f"Wrote {len(result.tasks)} tasks to {result.path}. Run them with:", "bold green")
    command = [
        "lm_eval",
        "--include_path",
        str(result.path),
        "--tasks",
        ",".join(result.for_the_verdict or result.tasks),
    ]
    say(f"{shlex.join(command)} --log_samples --output_path runs --model hf --model_args pretrained=MODEL")


def _range(ends: Sequence[float]) -> str:
    return f"{ends[0]:.1%} to {ends[1]:.1%}"


def _figure(value: Any) -> str:
    if isinstance(value, dict):
        return f"({_figures(value)})"
    if isinstance(value, list):
        return " to ".join(map(_figure, value))
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _figures(figures: Mapping[str, Any]) -> str:
    applying = {name: value for name, value in figures.items() if not (isinstance(value, dict) and value.get("n") == 0)}
    return ", ".join(f"{name.replace('_', ' ')} {_figure(value)}" for name, value in applying.items())


def probe_scores(result: "ProbeScores") -> None:
    say(f"gene-probes {result.version}. Probe: {result.probe}. Tasks are AUROCs, and intervals are 95%.")
    for stratum, title in _STRATA.items():
        say(f"\n{title}", "bold")
        table(
            ["Embedding", "Rank", "Index", "T1", "T2", "T4", "T3"],
            [_ranked(row, stratum) for row in result.rows],
        )
    say("\nThe first stratum's index, with families resampled and with other weights", "bold")
    table(["Embedding", "By family", "T1 at 0", "T1 at 1/4", "T1 at 1/2", "Index-4"], list(map(_varied, result.rows)))
    if result.t3_baseline:
        say("\nT3, in the first stratum", "bold")
        scored = {row["name"]: row["strata"] for row in result.rows if row["strata"]["all"]["t3"] is not None}
        table(
            ["Embedding", "All gains", "Novel pairs", "Family-restricted"],
            [
                (name, *(_number(strata["understudied"][variant], 3) for variant in _T3))
                for name, strata in (scored | {"annotation vector": result.t3_baseline}).items()
            ],
        )
    _declarations(result.rows)
    for pair in result.provenance_sensitivity:
        say(f"Provenance sensitivity, {pair['as_released']} minus {pair['main']}: {_gain(pair)}")
    for pair in result.uniprot_sensitivity:
        say(f"UniProt sensitivity, {pair['with_uniprot']} minus {pair['main']}: {_gain(pair)}")
        if pair["without_similarity"]:
            say(f"  Without statements by similarity: {_gain(pair['without_similarity'])}")
        say(f"  The release has UniProt's text for {pair['genes_with_text']:,} genes.")
    for warning in result.warnings:
        say(warning, "yellow")


def _ranked(row: Mapping[str, Any], stratum: str) -> Sequence[str]:
    figures, place = row["strata"][stratum], row["ranks"].get(stratum)
    areas = [_number(figures[task], 3) for task in ("t1", "t2", "t4", "t3")]
    if place is None:
        return (row["name"], "-", "-", *areas)
    return (
        row["name"],
        f"{place['rank']} ({place['ci95'][0]}-{place['ci95'][1]})",
        f"{figures['index']:.1f} ({_span(figures['ci95']['index'], 1)})",
        *areas,
    )


def _varied(row: Mapping[str, Any]) -> Sequence[str]:
    figures = row["strata"]["understudied"]
    indices = (figures[name] for name in ("index_t1_zero", "index_t1_quarter", "index_t1_half", "index4"))
    return (row["name"], _span(figures["family_ci95"].get("index", ()), 1), *(_number(index, 1) for index in indices))


def _declarations(rows: Sequence[Mapping[str, Any]]) -> None:
    from bioblind._evaluation.probes.results import notes_on

    say("\nTracks and declarations", "bold")
    table(
        ["Embedding", "Track", *notes_on(rows[0])],
        [(row["name"], row["track"], *notes_on(row).values()) for row in rows],
    )


def _gain(found: Mapping[str, Any]) -> str:
    intervals = f"{_span(found['ci95'], 3)}; by family {_span(found['family_ci95'], 3)}"
    return f"{found['difference']:+.3f} ({intervals}), on {found['genes']:,} genes"


def _number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _span(ends: Sequence[float], decimals: int) -> str:
    return " to ".join(_number(end, decimals) for end in ends)
