"""Getting a dataset's sources: upstream's current files, or a release's own by their hashes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bioblind._core.errors import InputError
from bioblind._core.hashing import file_hash, text_hash
from bioblind._core.progress import log
from bioblind._dataset.declaration import Dataset
from bioblind._io.writing import is_vacant, staged
from bioblind._release.manifest import Manifest, SourceRecord
from bioblind._snapshots.download import download
from bioblind._snapshots.gathering import gather, workspace
from bioblind._snapshots.pinning import (
    PathArgument,
    Pin,
    Snapshot,
    copy_snapshot,
    find_kept,
    find_remembered,
    find_stored,
    has_hash,
    kept_snapshots,
    place_in_snapshot,
    safe_name,
    store,
)
from bioblind.builders import get_dataset


@dataclass(frozen=True, kw_only=True)
class Fetch:
    """A snapshot that has been written."""

    path: Path
    dataset: str
    sources: list[dict[str, str]]
    """Each source's `role`, `sha256`, `released` and, if it has one, `url`."""


def fetch(
    dataset: str,
    out: PathArgument,
    *,
    dates: Mapping[str, str | Sequence[str]] | None = None,
    allow_missing: bool = False,
) -> Fetch:
    """Download a dataset's sources, and pin them in a self-contained snapshot.

    Args:
        dataset: A bundled dataset's name.
        out: A new or empty folder.
        dates: Archived releases to take, by role. An earlier role may have several, and by default gets
            those of about 6, 12 and 24 months before. Other roles get upstream's current file.
        allow_missing: Go on without genes that NCBI returns no record of.
    """
    sources = get_dataset(dataset).method.sources
    if not sources:
        raise InputError(f"{dataset} is generated, so there is nothing to fetch. Run `bioblind build {dataset}`.")
    chosen = {role: [given] if isinstance(given, str) else sorted(set(given)) for role, given in (dates or {}).items()}
    with staged(Path(out), _check_vacant) as folder:
        snapshot = gather(sources, chosen, allow_missing=allow_missing)
        copy_snapshot(snapshot, folder)
    pins = [pin.model_dump(exclude={"path"}, exclude_none=True) for pin in snapshot.pins]
    return Fetch(path=Path(out), dataset=dataset, sources=pins)


def fetch_and_keep(dataset: Dataset, *, allow_missing: bool) -> Path:
    """Fetch a snapshot into the user's data, and not only the cache: upstream keeps no archive of some files."""
    snapshot = gather(dataset.method.sources, {}, allow_missing=allow_missing)
    out = kept_snapshots() / f"{dataset.name}-{text_hash(*(pin.sha256 for pin in snapshot.pins))[:12]}"
    with staged(out, lambda _: None) as folder:  # what stands under this name has the same files
        copy_snapshot(snapshot, folder)
    log.info("Kept upstream's current files in %s", out)
    return out


def _check_vacant(out: Path) -> None:
    if not is_vacant(out):
        raise InputError(
            f"{out} is not empty. A snapshot is never replaced, since upstream may no longer have its files. "
            "Choose a new folder."
        )


def locate(source: SourceRecord, manifest: Manifest, given: Snapshot | None) -> Pin:
    """Find a source in the given snapshot, on this machine, in the published repository, or last at its address."""
    looked = []
    for place, find in _places(source, manifest, given):
        try:
            if (path := find()) and has_hash(path, source.sha256):
                log.info("Found %s in %s", source.role, place)
                return Pin(
                    path=path, name=source.file, **source.model_dump(include={"role", "sha256", "released", "url"})
                )
            looked.append(f"{place} (another file is there now)" if path else place)
        except InputError as error:
            looked.append(f"{place} ({str(error).rstrip('.')})")
    raise InputError(
        f"The source {source.role} ({source.file}, released {source.released}, SHA-256 {source.sha256}) is not in "
        f"{'; '.join(looked)}. Give the snapshot that bioblind {manifest.bioblind_version} built this release "
        "from, with --snapshot."
    )


def _places(
    source: SourceRecord, manifest: Manifest, given: Snapshot | None
) -> Iterator[tuple[str, Callable[[], Path | None]]]:
    if given is not None:
        likeliest_first = sorted(given.pins, key=lambda pin: pin.sha256 != source.sha256)
        matching = (pin.path for pin in likeliest_first if has_hash(pin.path, source.sha256))
        yield "the given snapshot", partial(next, matching, None)
    yield "the cache", partial(find_stored, source.sha256)
    yield "the snapshots that build fetched", partial(find_kept, source.sha256)
    if given is None:
        yield "the place where a build last read it", partial(find_remembered, source.sha256)
    if repo_id := manifest.key_repository or manifest.repository:
        yield repo_id, partial(_from_repository, repo_id, manifest.version, source)
    if source.url:
        yield source.url, partial(_from_address, source.url)


def _from_repository(repo_id: str, version: str, source: SourceRecord) -> Path:
    from bioblind._release.hub.repository import Repository
    from bioblind._release.hub.upload import SNAPSHOT_FOLDER

    name = f"{SNAPSHOT_FOLDER}/{place_in_snapshot(source.sha256, source.file)}"
    return Repository(repo_id).download(f"v{version}", [name]) / name


def _from_address(url: str) -> Path:
    with workspace(url) as folder:
        target = folder / "download" / safe_name(url.rpartition("/")[2])
        download(url, target, check=lambda _: None)  # the hash is the check
        return store(target, file_hash(target))
