"""Results as people read them in a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.table import Table

from bioblind._cli.running import console, literal
from bioblind._core.errors import listing

if TYPE_CHECKING:
    from bioblind import Audit, Build, Diff, Fetch, Publication, Rebuild, SpotCheck, SpotCheckSheet, Verification

_LISTED_ITEMS = 20


def say(text: str, style: str = "") -> None:
    console().print(literal(text, style))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header in headers:
        grid.add_column(literal(header), overflow="fold")
    for row in rows:
        grid.add_row(*(literal(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    console().print(grid, soft_wrap=False)


def build(result: "Build") -> None:
    say(f"Built {result.dataset} {result.version} in {result.path}", "bold green")
    dropped = [(reason, -count) for reason, count in result.dropped.items() if count]
    table(["Step", "Rows"], [("read", result.read), *dropped, ("kept", result.kept)])
    say(f"Configs: {', '.join(result.configs)}")
    say(f"Splits:  {', '.join(f'{name} ({rows:,})' for name, rows in result.splits.items())}")
    say(f"Digest:  {result.digest}")
    say(f"Report:  {result.report}")


def preview(result: Mapping[str, Sequence[Mapping[str, str]]]) -> None:
    for item in result["items"]:
        for config in list(item)[2:]:
            say(f"\n{item['source_id']}, labelled {item['label']}, in {config}", "bold")
            say(item[config])
    say("\nNothing was checked or written.", "bold")


def verification(result: "Verification") -> None:
    for file, fault in result.faults.items():
        say(f"{file} {fault}")
    if result.passed:
        say(f"{result.dataset} {result.version} is intact. Digest: {result.digest}", "bold green")
    else:
        say(f"{result.dataset} {result.version} is not as it was built. Restore it or build it again.", "bold red")


def fetch(result: "Fetch") -> None:
    say(f"Pinned the sources of {result.dataset} in {result.path}", "bold green")
    table(["Role", "Released", "SHA-256"], [(s["role"], s["released"], s["sha256"][:16]) for s in result.sources])


def diff(result: "Diff") -> None:
    for change, items in result.items.items():
        say(f"{change.capitalize()}: {len(items):,}", "bold")
        if items:
            table(list(items[0]), [list(item.values()) for item in items[:_LISTED_ITEMS]])
        if len(items) > _LISTED_ITEMS:
            say(f"... and {len(items) - _LISTED_ITEMS:,} more, which --json lists.\n")
    table(["Config", "Reworded"], [(name, counts["reworded"]) for name, counts in result.configs.items()])
    for erratum in result.errata:
        say(f"Erratum on {erratum['source_id']}, {erratum['outcome']}: {erratum['reason']}")
    say(f"Version bump: {result.bump}", "bold")


def rebuild(result: "Rebuild") -> None:
    for difference in result.sources_differing:
        say(difference)
    if result.passed:
        say(f"Rebuilt in {result.path} with the same digest: {result.digest}", "bold green")
        return
    if result.diff:
        diff(result.diff)
    say(f"Expected digest {result.original_digest}, found {result.digest}, in {result.path}.", "bold red")
    say(f"bioblind {result.original_bioblind_version} made the original. This is {result.bioblind_version}.")
    if result.advice:
        say(result.advice)


def publication(result: "Publication") -> None:
    for upload in result.uploads:
        state = "is already published." if upload.unchanged else "would get:" if result.dry_run else "now has:"
        say(f"{upload.repo_id}@{result.version} ({'private' if upload.private else 'public'}) {state}", "bold")
        for sign, files in (("+", upload.add), ("-", upload.delete)):
            for file in files:
                say(f"  {sign} {file}")
    if result.previous_version:
        say(f"Change since {result.previous_version}: {result.bump}")
    say(f"Digest: {result.digest}" + (". Nothing was changed." if result.dry_run else ", read back and compared."))


def audit(result: "Audit") -> None:
    report = result.report
    say("Passed" if result.passed else "Failed", "bold green" if result.passed else "bold red")
    for line in [*(f"{failure}." for failure in result.failures), *report["unchecked"]]:
        say(line)
    if report["remedies"]:
        say(f"What to do: {'. '.join(report['remedies'])}.", "bold")
    if split := report["recommended_split"]:
        for name, found in report["splits"][split]["blinding"].items():
            say(f"{name}, on {split}: {found['meaning']}")
    if report["recall_test"]:
        say(report["recall_test"])
    for kind, places in report["repeats"].items():
        if places:
            say(f"{kind.replace('_', ' ').capitalize()}: {len(places):,} rows ({listing(places, 4)}).")
    _shortcuts(report["shortcuts"])
    if kept := report["kept"]:
        if kept["passed"]:
            share = kept["lost"] / report["items"]
            say(
                f"Kept {kept['items']:,} rows and lost {kept['lost']:,} ({share:.1%}). With fresh folds they pass:",
                "bold",
            )
            _shortcuts(kept["shortcuts"])
        else:
            say(f"No subset was written. {'. '.join(kept['failures'])}.", "bold red")
    say(f"Report: {result.page}")


def _shortcuts(scores: Mapping[str, Mapping[str, Any]]) -> None:
    """Show the rules that need no knowledge, each on the rows where it applies, and then what predicts the label."""
    rules = {name: score["where_it_applies"] or score for name, score in scores.items() if score["p_value"] is not None}
    _best_first("Rule", rules, ["accuracy", "chance"])
    if "longest_option" not in scores:  # or the label is only a letter
        others = {name: score for name, score in scores.items() if name not in rules}
        _best_first("Guess from", others, ["accuracy", "balanced_accuracy", "chance"])


def _best_first(title: str, scores: Mapping[str, Mapping[str, Any]], figures: Sequence[str]) -> None:
    rows = []
    for name, score in sorted(scores.items(), key=lambda named: -named[1]["accuracy"]):
        where = f", on {score['items']:,} rows" if "items" in score else ""
        rows.append([name + where, *(f"{score[figure]:.1%}" for figure in figures)])
    if rows:
        table([title, *(figure.replace("_", " ").capitalize() for figure in figures)], rows)


def sheet(result: "SpotCheckSheet") -> None:
    say(f"Wrote {result.items} items to {result.path}", "bold green")
    say("\n".join(result.instructions))


def spot_check(result: "SpotCheck") -> None:
    say(f"{', '.join(result.reviewers)} checked {result.items} items and found a fault in {result.faults}.", "bold")
    say(f"With 95% confidence the fault rate is below {result.fault_rate_ci90[1]:.1%}.")
    if result.blocking:
        say(f"These block publishing: {', '.join(result.blocking)}", "bold red")
