"""Building a release from a snapshot, or one of each dataset from its bundled synthetic sample."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bioblind._core.errors import CheckError, InputError, listing
from bioblind._core.settings import Strict, parse
from bioblind._dataset.declaration import Dataset, Inputs
from bioblind._io.text import read_toml
from bioblind._io.writing import staged_files
from bioblind._pipeline import Edition, GateError, preview_prompts, run_pipeline
from bioblind._release.changes import require_one_dataset
from bioblind._release.errata import merged, read_errata
from bioblind._release.folder import staged_release
from bioblind._release.holdout import all_errata, chosen_share, folders_of, require_apart
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import REPORT_PAGE, About, Manifest, Side, checked_version, parsed_version
from bioblind._snapshots.pinning import PathArgument, Snapshot, SourceArguments, open_snapshot, remember_location
from bioblind.builders import DATASETS, get_dataset
from bioblind.builders.table import dataset_from_file
from bioblind.qc.report.page import write_report


@dataclass(frozen=True, kw_only=True)
class Build:
    """A release that has been written."""

    path: Path
    report: Path
    dataset: str
    version: str
    digest: str
    key_digest: str
    read: int
    kept: int
    dropped: dict[str, int]
    configs: list[str]
    splits: dict[str, int]
    left_out: list[str]
    stale_errata: list[str]
    """The items whose errata do nothing in this version."""


def build(
    dataset: PathArgument | Dataset,
    out: PathArgument,
    *,
    snapshot: PathArgument | None = None,
    sources: SourceArguments | None = None,
    version: str | None = None,
    policy: PathArgument | None = None,
    options: Mapping[str, object] | None = None,
    allow_missing: bool = False,
    errata: PathArgument | None = None,
    previous: PathArgument | None = None,
    about: PathArgument | None = None,
    holdout: PathArgument | None = None,
    holdout_share: float | None = None,
) -> Build:
    """Build a release: select, redact, blind, check and freeze.

    Args:
        dataset: A bundled dataset's name, a recipe's path, or a dataset written with `bioblind.authoring`.
        out: A new or empty folder, or an earlier release of the dataset. If the build fails, it is left as it was.
        snapshot: A snapshot.toml, or its folder. With neither this nor `sources`, upstream's current files are fetched.
        sources: Files that replace the snapshot's, by role. A recipe's table may also be a frame.
        version: By default 1.0.0, or the next after `previous`.
        policy: A TOML file that replaces the dataset's own.
        options: The dataset's own, such as `crowd`.
        allow_missing: Go on without genes that NCBI returns no record of.
        errata: A table of items to drop or relabel.
        previous: The last version, which hands on its errata, publisher, history and spot checks.
        about: A TOML file about the publisher.
        holdout: A folder for a random share of the items, as a second release that must stay private.
        holdout_share: By default a fifth, or that of `previous`.

    Raises:
        InputError: For bad input.
        CheckError: If the rows fail a check.
    """
    declared = _declaration_of(dataset, has_policy=policy is not None)
    edition = _edition(declared, version, errata, previous, about, holdout)
    last = edition.previous.manifest if edition.previous else None
    edition = replace(edition, holdout_share=chosen_share(holdout is not None, holdout_share, last))
    settings = _settings(declared, policy, options)
    with staged_parts(declared.name, edition, "published", Path(out), holdout) as folders:
        inputs = Inputs(_snapshot(declared, snapshot, sources, allow_missing), *settings)
        manifest = run_pipeline(declared, inputs, edition, folders)
    for pin in inputs.snapshot.pins:
        remember_location(pin.sha256, pin.path)
    return summary(Path(out), manifest)


def preview(
    dataset: PathArgument | Dataset,
    n: int = 3,
    *,
    snapshot: PathArgument | None = None,
    sources: SourceArguments | None = None,
    policy: PathArgument | None = None,
    options: Mapping[str, object] | None = None,
    allow_missing: bool = False,
) -> list[dict[str, str]]:
    """Give some items' `source_id` and `label`, and their prompts with and without the name. Nothing is built.

    Args:
        dataset: As for `build`, like the others.
        n: How many items. The labels take turns.
        snapshot: A snapshot.toml, or its folder.
        sources: Files that replace the snapshot's, by role.
        policy: A TOML file that replaces the dataset's own.
        options: The dataset's own.
        allow_missing: Go on without genes that NCBI returns no record of.
    """
    if n < 1:
        raise InputError(f"Expected a preview of at least 1 item, found {n}.")
    declared = _declaration_of(dataset, has_policy=policy is not None)
    settings = _settings(declared, policy, options)
    return preview_prompts(declared, Inputs(_snapshot(declared, snapshot, sources, allow_missing), *settings), n)


def _settings(
    dataset: Dataset, policy: PathArgument | None, options: Mapping[str, object] | None
) -> tuple[Strict, Strict]:
    own = dataset.method.policy
    return own if policy is None else read_toml(Path(policy), type(own)), _parsed_options(dataset, options or {})


def _snapshot(
    dataset: Dataset, path: PathArgument | None, sources: SourceArguments | None, allow_missing: bool
) -> Snapshot:
    """Open the sources. If none is given, fetch them."""
    method = dataset.method
    if path is None and not sources and method.sources and method.sources[0].fetch:
        from bioblind._commands.fetch import fetch_and_keep  # its libraries are slow to load

        path = fetch_and_keep(dataset, allow_missing=allow_missing)
    return open_snapshot(path, sources or {}, method.roles)


@contextmanager
def staged_parts(
    dataset: str, edition: Edition, side: Side, out: Path, other: PathArgument | None
) -> Iterator[dict[Side, Path]]:
    """Yield an empty folder for `out`, and one for the other part if it is wanted.

    If the rows fail the gate, only their report is left, beside the folder that must stay private.
    """
    places = folders_of(side, out, None if other is None else Path(other))
    if other is not None:
        require_apart(out, Path(other))
    try:
        with ExitStack() as stack:
            folders = {side: stack.enter_context(staged_release(place, dataset)) for side, place in places.items()}
            for each, place in places.items():
                edition.require_no_loss(place, each)
            yield folders
    except GateError as error:
        beside = places.get("held_out", out).resolve()
        failed = beside.with_name(f"{beside.name}-failed")
        with staged_files(failed) as folder:
            write_report(error.report, folder)
        raise CheckError(f"{error} The evidence is in {failed / Path(REPORT_PAGE).name}.") from error


def _edition(
    dataset: Dataset,
    version: str | None,
    errata: PathArgument | None,
    previous: PathArgument | None,
    about: PathArgument | None,
    holdout: PathArgument | None,
) -> Edition:
    given = [] if errata is None else read_errata(Path(errata))
    edition = Edition(version=version and checked_version(version), errata=merged([], given))
    if previous is not None:
        earlier = open_release(previous)
        require_one_dataset(earlier.manifest.dataset, dataset.name)
        earlier.require_intact(earlier.manifest_faults() | earlier.file_faults(earlier.manifest.files))
        if edition.version and parsed_version(edition.version) < parsed_version(earlier.manifest.version):
            raise InputError(f"Version {edition.version} is lower than the previous one, {earlier.manifest.version}.")
        edition = replace(
            edition,
            previous=earlier,
            errata=merged(all_errata(earlier.manifest, holdout), given),
            about=earlier.manifest.about,
        )
    return edition if about is None else replace(edition, about=read_toml(Path(about), About))


def _declaration_of(dataset: PathArgument | Dataset, *, has_policy: bool) -> Dataset:
    if isinstance(dataset, Dataset):
        return dataset
    path = Path(dataset)
    if dataset in DATASETS or (path.suffix.lower() != ".toml" and not path.is_file()):
        return get_dataset(str(dataset))
    if has_policy:
        raise InputError("A recipe is its own policy. Leave out --policy, and change the recipe.")
    return dataset_from_file(path)


def summary(folder: Path, manifest: Manifest) -> Build:
    return Build(
        path=folder,
        report=folder / REPORT_PAGE,
        dataset=manifest.dataset,
        version=manifest.version,
        digest=manifest.digest,
        key_digest=manifest.key_digest,
        read=manifest.funnel.read,
        kept=manifest.funnel.kept,
        dropped=manifest.funnel.dropped,
        configs=list(manifest.configs),
        splits=manifest.splits,
        left_out=manifest.left_out,
        stale_errata=[erratum.source_id for erratum in manifest.errata if erratum.outcome == "stale"],
    )


def _parsed_options(dataset: Dataset, options: Mapping[str, object]) -> Strict:
    known = dataset.method.options.model_fields
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"{dataset.name} has no option {unknown[0]!r}. Its options: {listing(known) or 'none'}.")
    parsed: Strict = parse(dict(options), dataset.method.options, f"The options of {dataset.name}")
    return parsed
