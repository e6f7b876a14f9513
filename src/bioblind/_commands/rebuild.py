"""Regenerating a release from its manifest."""

import json
import shlex
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from bioblind import __version__
from bioblind._commands.build import staged_parts
from bioblind._commands.fetch import locate
from bioblind._commands.reading import diff_of
from bioblind._core.errors import BioblindError, CheckError, InputError
from bioblind._core.hashing import file_hash
from bioblind._core.progress import log
from bioblind._core.settings import parse
from bioblind._dataset.declaration import Dataset, Inputs
from bioblind._pipeline import Edition, run_pipeline
from bioblind._release.changes import Diff, compared_files
from bioblind._release.holdout import all_errata
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import REVIEWS, Manifest, is_seal_broken
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, Pin, Snapshot, read_snapshot, without_credentials
from bioblind.builders import DATASETS, get_dataset
from bioblind.builders.table import dataset_in

_UNTAGGED = {1: "d3ff96e", 2: "0f2227b", 3: "46988ac"}  # by the manifest's format; later versions have tags


@dataclass(frozen=True, kw_only=True)
class Rebuild:
    passed: bool
    """Whether the digest is the original's."""
    path: Path
    digest: str
    original_digest: str
    bioblind_version: str
    original_bioblind_version: str
    sources_differing: list[str]
    diff: Diff | None
    """What differs. None if nothing does, or if only the original's manifest can be read."""
    advice: str | None
    """If the rows differ and another version made the original, how to install that version."""


def rebuild(
    release: PathArgument,
    out: PathArgument,
    *,
    snapshot: PathArgument | None = None,
    dataset: Dataset | None = None,
    holdout: PathArgument | None = None,
) -> Rebuild:
    """Build a release again, with its sources, options, policy and errata.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        out: The folder for the new one.
        snapshot: Where the sources are. If one is nowhere to be found, this snapshot's file in its role is used and
            named.
        dataset: The declaration, if the dataset is not a bundled one.
        holdout: A folder in which to make the release's held-out part again too.
    """
    original = open_release(release, needs=_reviews, with_key=False)
    if any(erratum.outcome == "withheld" for erratum in original.manifest.errata):
        original = open_release(release, needs=_reviews)
    manifest, origin = original.manifest, f"The manifest of {release}"
    if Path(out).resolve() == original.folder.resolve():
        raise InputError(f"{out} is the release itself. Rebuild it into another folder.")
    if is_seal_broken(original.folder):
        log.warning("%s was edited after it was written. It is followed as it stands.", origin)
    dataset = _dataset_of(manifest, dataset)
    policy = parse(manifest.policy, type(dataset.method.policy), origin)
    options = parse(manifest.options, dataset.method.options, origin)
    side = manifest.holdout.side if manifest.holdout else "published"
    if holdout is not None and (manifest.holdout is None or side == "held_out"):
        raise InputError(f"{release} is not the published one of two parts. Leave out --holdout.")
    edition = Edition(
        version=manifest.version,
        errata=all_errata(manifest, holdout),
        about=manifest.about,
        history=manifest.history,
        holdout_share=manifest.holdout_share,
    )
    with staged_parts(dataset.name, edition, side, Path(out), holdout) as folders:
        folder = folders[side]
        pins, differing = _sources(manifest, read_snapshot(Path(snapshot)) if snapshot is not None else None)
        inputs = Inputs(Snapshot(pins, manifest.synthetic), policy, options)
        if (original.folder / REVIEWS).exists() and not (folder / REVIEWS).exists():
            original.copy_to(folder, [REVIEWS])  # the same questions have the same faults
        try:
            rebuilt = run_pipeline(dataset, inputs, edition, folders)
        except CheckError as error:
            raise CheckError(f"{error} {_advice(manifest) or ''}".strip()) from error
    same = (rebuilt.digest, rebuilt.holdout) == (manifest.digest, manifest.holdout)
    return Rebuild(
        passed=same,
        path=Path(out),
        digest=rebuilt.digest,
        original_digest=manifest.digest,
        bioblind_version=__version__,
        original_bioblind_version=manifest.bioblind_version,
        sources_differing=differing,
        diff=None if same else _differences(release, Release(Path(out), rebuilt)),
        advice=None if same else _advice(manifest),
    )


def _reviews(release: Release) -> set[str]:
    return {REVIEWS} & release.manifest.files.keys()


def _advice(manifest: Manifest) -> str | None:
    """Say how to install the version that made a release. None if it is this one."""
    version = manifest.bioblind_version
    if version == __version__:
        return None
    revision = _UNTAGGED.get(manifest.format, f"v{version}")
    repository = _own_repository()
    place = "" if repository else "in a clone of bioblind's repository and "
    address = (
        shlex.quote(f"git+{repository}@{revision}") if repository else f'"git+file://$PWD@"{shlex.quote(revision)}'
    )
    how = f"Run this {place}in a new environment: pip install {address}"
    return f"To get the same rows, rebuild with bioblind {version}. {how}"


def _own_repository() -> str | None:
    """Find the git repository that this copy was installed from, as pip records it. None for a wheel."""
    recorded = json.loads(distribution("bioblind").read_text("direct_url.json") or "{}")
    return without_credentials(recorded["url"]) if {"vcs_info", "dir_info"} & recorded.keys() else None


def _dataset_of(manifest: Manifest, given: Dataset | None) -> Dataset:
    given = given or dataset_in(manifest.policy)
    if given is None and manifest.dataset not in DATASETS:
        raise InputError(
            f"The dataset {manifest.dataset!r} is not bundled, and making its rows again needs its builder. "
            "Call bioblind.rebuild with dataset=."
        )
    if given is not None and given.name != manifest.dataset:
        raise InputError(f"Expected the dataset {manifest.dataset!r}, found {given.name!r}.")
    return given or get_dataset(manifest.dataset)


def _sources(manifest: Manifest, given: Snapshot | None) -> tuple[list[Pin], list[str]]:
    pins, differing = [], []
    pinned = {source.sha256 for source in manifest.sources}
    spare = [pin for pin in given.pins if pin.path.is_file()] if given else []
    for source in manifest.sources:
        try:
            pins.append(locate(source, manifest, given))
        except InputError:
            hashed = (
                pin.model_copy(update={"sha256": file_hash(pin.path)}) for pin in spare if pin.role == source.role
            )
            other = next((pin for pin in hashed if pin.sha256 not in pinned), None)
            if other is None:
                raise
            pins.append(other)
            pinned.add(other.sha256)
            differing.append(
                f"The source {source.role} differs: expected {source.file} with SHA-256 {source.sha256}, "
                f"used {other.path} with {other.sha256}."
            )
    return pins, differing


def _differences(original: PathArgument, rebuilt: Release) -> Diff | None:
    try:
        return diff_of(open_release(original, needs=compared_files), rebuilt)
    except BioblindError as error:
        log.warning("The items cannot be compared. %s", error)
        return None
