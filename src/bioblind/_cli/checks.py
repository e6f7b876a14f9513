"""The commands that look for leaks."""

from pathlib import Path
from typing import Annotated

import typer

import bioblind
from bioblind._cli import views
from bioblind._cli.running import Json, ReleaseName, run

app = typer.Typer()
spotcheck = typer.Typer(no_args_is_help=True, help="Have a person check a sample of items in a spreadsheet.")
app.add_typer(spotcheck, name="spotcheck")


def _column(meaning: str) -> object:
    return typer.Option(metavar="COLUMN", help=meaning)


@app.command()
def audit(
    subject: Annotated[
        str, typer.Argument(metavar="RELEASE|TABLE", help="A release; or, with --text, a file or a Hub dataset.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for report.json and report.html.")] = Path("bioblind-audit"),
    text: Annotated[list[str] | None, _column("What the model reads. Repeatable.")] = None,
    label: Annotated[str | None, _column("The answer.")] = None,
    choices: Annotated[list[str] | None, _column("An option, or a list of them all. Repeatable.")] = None,
    answer_as: Annotated[
        str | None, typer.Option(help="If the label is ambiguous: letter, key, text, from-0, from-1, column or class.")
    ] = None,
    identity: Annotated[list[str] | None, _column("Values that must not occur in the text. Repeatable.")] = None,
    feature: Annotated[list[str] | None, _column("To be scored as a shortcut. Repeatable.")] = None,
    group: Annotated[str | None, _column("Rows that share it stay in one fold.")] = None,
    lexicon: Annotated[Path | None, typer.Option(help="Label language, a word or phrase on each line.")] = None,
    hgnc: Annotated[Path | None, typer.Option(help="HGNC's complete set, to look for aliases too.")] = None,
    keep: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rows on which the shortcuts are at chance.")
    ] = None,
    config: Annotated[str | None, typer.Option(help="A Hub dataset's config.")] = None,
    split: Annotated[str | None, typer.Option(help="A Hub dataset's split.")] = None,
    as_json: Json = False,
) -> None:
    """Look for leaks and shortcuts in a release or in your own table. Exits 1 if there are any."""

    def audited() -> "bioblind.Audit":
        if not any((text, label, identity, feature, group, lexicon, config, split, choices, answer_as, hgnc, keep)):
            return bioblind.audit(subject, out)
        if not text or not label:
            raise bioblind.InputError("To audit a table, give both --text and --label.")
        return bioblind.audit_table(
            subject,
            out,
            text=text,
            label=label,
            identity=identity or (),
            features=feature or (),
            group=group,
            lexicon=lexicon,
            config=config,
            split=split,
            choices=choices or (),
            answer_as=answer_as,
            hgnc=hgnc,
            keep=keep,
        )

    run(audited, views.audit, as_json, document=lambda result: {**result.report, "page": result.page})


@spotcheck.command("export")
def spotcheck_export(
    release: ReleaseName,
    out: Annotated[Path, typer.Option(help="A new .xlsx or .csv file.")],
    n: Annotated[int, typer.Option("-n", help="The number of items.")] = 30,
    seed: Annotated[int, typer.Option(help="Another seed gives another sample.")] = 0,
    advisor_log: Annotated[
        Path | None, typer.Option(help="Sample the replies that an advisor graded in this Inspect log instead.")
    ] = None,
    labels: Annotated[
        bool, typer.Option("--labels", help="Show the labels, so that a wrong one can be reported.")
    ] = False,
    split: Annotated[str | None, typer.Option(help="By default, those that `run` asks.")] = None,
    as_json: Json = False,
) -> None:
    """Write a sample of items for a person to check."""
    run(
        lambda: bioblind.spotcheck_export(
            release, out, n=n, seed=seed, advisor_log=advisor_log, labels=labels, split=split
        ),
        views.sheet,
        as_json,
    )


@spotcheck.command("import")
def spotcheck_import(
    release: Annotated[Path, typer.Argument(metavar="RELEASE", help="A release's folder.")],
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="The sheet, filled in.")],
    reviewer: Annotated[str | None, typer.Option(help="The reviewer, if the sheet names none.")] = None,
    as_json: Json = False,
) -> None:
    """Record a sheet's verdicts in the release and on its card."""
    run(lambda: bioblind.spotcheck_import(release, sheet, reviewer=reviewer), views.spot_check, as_json)


@spotcheck.command("errata")
def spotcheck_errata(
    release: ReleaseName, out: Annotated[Path, typer.Option(help="A new .csv file.")], as_json: Json = False
) -> None:
    """Write the open faults as errata, for the next build."""
    run(lambda: bioblind.spotcheck_errata(release, out), views.sheet, as_json)
