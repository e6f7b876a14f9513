"""Downloading a dataset's sources and pinning them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bioblind._core.errors import InputError
from bioblind._core.hashing import text_hash
from bioblind._core.progress import log
from bioblind._dataset.declaration import Dataset
from bioblind._io.staging import is_vacant, staged
from bioblind._snapshots.cache import cache_folder
from bioblind._snapshots.gathering import gather
from bioblind._snapshots.pinning import PathArgument, copy_snapshot, write_snapshot
from bioblind.builders import get_dataset


@dataclass(frozen=True, kw_only=True)
class Fetch:
    """A snapshot that has been written."""

    path: Path
    dataset: str
    sources: list[dict[str, str]]
    """Each source's `role`, `sha256`, `released` and, if it has one, `url`."""


def fetch(
    dataset: str, out: PathArgument, *, dates: Mapping[str, str] | None = None, allow_missing: bool = False
) -> Fetch:
    """Write a self-contained snapshot to the new or empty folder `out`.

    `dates` chooses archived releases by role; other roles get upstream's current file. `allow_missing` goes on
    without genes that NCBI returns no record of.
    """
    sources = get_dataset(dataset).method.sources
    if not sources:
        raise InputError(f"{dataset} is generated, so there is nothing to fetch. Run `bioblind build {dataset}`.")
    with staged(Path(out), _check_vacant) as folder:
        snapshot = gather(sources, dates or {}, allow_missing=allow_missing)
        copy_snapshot(snapshot, folder)
    pins = [pin.model_dump(exclude={"path"}, exclude_none=True) for pin in snapshot.pins]
    return Fetch(path=Path(out), dataset=dataset, sources=pins)


def fetch_into_cache(dataset: Dataset, *, allow_missing: bool) -> Path:
    snapshot = gather(dataset.method.sources, {}, allow_missing=allow_missing)
    file = cache_folder() / "snapshots" / f"{dataset.name}-{text_hash(*(p.sha256 for p in snapshot.pins))[:12]}.toml"
    file.parent.mkdir(exist_ok=True)
    write_snapshot(snapshot, file)
    log.info("Pinned upstream's current files in %s", file)
    return file


def _check_vacant(out: Path) -> None:
    if not is_vacant(out):
        raise InputError(
            f"{out} is not empty. A snapshot is never replaced, since upstream may no longer have its files. "
            "Choose a new folder."
        )
