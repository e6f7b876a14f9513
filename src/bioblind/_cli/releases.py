"""The commands that make and move releases."""

from pathlib import Path
from typing import Annotated, Any

import typer

import bioblind
from bioblind._cli import evaluation_views, views
from bioblind._cli.running import RELEASE_HELP, Json, ReleaseName, dataset_options, grouped, role_files, run
from bioblind.builders import DATASETS

app = typer.Typer()

DatasetName = Annotated[str, typer.Argument(metavar="DATASET", help=f"One of {', '.join(DATASETS)}.")]
HeldOutFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder for a random share of the items, which must stay private.")
]
NewRelease = Annotated[Path, typer.Option(help="A new or empty folder, or an earlier release to replace.")]
AllowMissing = Annotated[bool, typer.Option("--allow-missing", help="In a fetch, skip genes that NCBI lacks.")]
SnapshotPath = Annotated[Path | None, typer.Option(help="A snapshot.toml, or its folder.")]


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the releases.")] = Path("bioblind-demo"),
    as_json: Json = False,
) -> None:
    """Build every dataset from a bundled synthetic sample, offline, and score two invented models."""

    def shown() -> dict[str, Any]:
        result = bioblind.demo(out)
        return {"releases": list(result), "scorecard": result.comparison.scorecard, "page": result.comparison.page}

    run(shown, evaluation_views.demo, as_json)


@app.command()
def fetch(
    dataset: DatasetName,
    out: Annotated[Path, typer.Option(help="A new or empty folder for the snapshot.")],
    date: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=DATE", help="Take this role from upstream's archive. Repeatable.")
    ] = None,
    allow_missing: AllowMissing = False,
    as_json: Json = False,
) -> None:
    """Download a dataset's sources, and pin them in a snapshot. An interrupted fetch resumes."""

    def fetched() -> "bioblind.Fetch":
        return bioblind.fetch(dataset, out, dates=grouped(date or [], "--date ROLE=DATE"), allow_missing=allow_missing)

    run(fetched, views.fetch, as_json)


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    epilog="\n\n".join(f"{name}: {summary}" for name, summary in DATASETS.items()),
)
def build(
    context: typer.Context,
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="One of those below, or the path of a recipe.")],
    out: Annotated[Path | None, typer.Option(help="A new or empty folder, or an earlier release to replace.")] = None,
    snapshot: SnapshotPath = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=FILE", help="Use this file for a role. Repeatable.")
    ] = None,
    version: Annotated[
        str | None, typer.Option(metavar="X.Y.Z", help="By default 1.0.0, or the next after --previous.")
    ] = None,
    errata: Annotated[
        Path | None, typer.Option(help="A table of source_id, label and reason. An empty label drops the item.")
    ] = None,
    previous: Annotated[
        str | None,
        typer.Option(metavar="RELEASE", help="The last version, to carry on its history, errata and spot checks."),
    ] = None,
    about: Annotated[
        Path | None, typer.Option(help="TOML with the publisher's authors, contact, url, citation and note.")
    ] = None,
    policy: Annotated[Path | None, typer.Option(help="A TOML file to use in place of the default policy.")] = None,
    preview: Annotated[int | None, typer.Option(metavar="N", help="Show N items' prompts, and build nothing.")] = None,
    holdout: HeldOutFolder = None,
    holdout_share: Annotated[
        float | None, typer.Option(metavar="X", help="By default 0.2, or that of --previous.")
    ] = None,
    allow_missing: AllowMissing = False,
    as_json: Json = False,
) -> None:
    """Build a release: select, redact, blind, check and freeze. With no --snapshot or --source, fetch first."""

    def inputs() -> dict[str, Any]:
        given = {"snapshot": snapshot, "sources": role_files(source or []), "policy": policy}
        return given | {"options": dataset_options(context.args), "allow_missing": allow_missing}

    if preview is not None:
        run(lambda: {"items": bioblind.preview(dataset, preview, **inputs())}, views.preview, as_json)
        return

    def built() -> "bioblind.Build":
        if out is None:
            raise bioblind.InputError("Give --out, with a folder for the release, or else --preview N.")
        upkeep: dict[str, Any] = {"version": version, "errata": errata, "previous": previous, "about": about}
        return bioblind.build(dataset, out, holdout=holdout, holdout_share=holdout_share, **upkeep, **inputs())

    run(built, views.build, as_json)


@app.command()
def verify(release: ReleaseName, as_json: Json = False) -> None:
    """Check a release's files and rows against its manifest."""
    run(lambda: bioblind.verify(release), views.verification, as_json)


@app.command()
def rebuild(
    release: ReleaseName,
    out: NewRelease,
    snapshot: SnapshotPath = None,
    holdout: HeldOutFolder = None,
    as_json: Json = False,
) -> None:
    """Regenerate a release from its manifest. Exits 0 only if the digest is the same."""
    run(lambda: bioblind.rebuild(release, out, snapshot=snapshot, holdout=holdout), views.rebuild, as_json)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=RELEASE_HELP)],
    new: Annotated[str, typer.Argument(metavar="NEW", help=RELEASE_HELP)],
    as_json: Json = False,
) -> None:
    """List the items that changed between two releases, and the version bump that follows."""
    run(lambda: bioblind.diff(old, new), views.diff, as_json)


@app.command()
def publish(
    release: ReleaseName,
    repo_id: Annotated[str, typer.Argument(metavar="REPO_ID", help="The dataset repository, as OWNER/NAME.")],
    version: Annotated[str | None, typer.Option(metavar="X.Y.Z", help="Instead of the release's own.")] = None,
    public: Annotated[bool, typer.Option("--public", help="If the repository is new, make it public.")] = False,
    key_repo: Annotated[
        str | None, typer.Option(metavar="REPO_ID", help="A private repository for all that reveals labels.")
    ] = None,
    with_snapshot: Annotated[
        bool, typer.Option("--with-snapshot", help="Also upload the sources whose licence allows it.")
    ] = False,
    snapshot: SnapshotPath = None,
    terms: Annotated[
        Path | None, typer.Option(help="A source's terms in full, as text, to go with the release.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Upload a release to the Hugging Face Hub in one commit, read it back, and tag it."""
    run(
        lambda: bioblind.publish(
            release,
            repo_id,
            version=version,
            public=public,
            key_repo=key_repo,
            with_snapshot=with_snapshot,
            snapshot=snapshot,
            dry_run=dry_run,
            terms=terms,
        ),
        views.publication,
        as_json,
    )
