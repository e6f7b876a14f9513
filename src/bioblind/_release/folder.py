"""Putting a release into its folder without harming what is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from bioblind._core.errors import InputError, listing
from bioblind._io.writing import FILE_BROWSER_LITTER, is_vacant, staged, write_text
from bioblind._release.manifest import MANIFEST, REVIEWS, Manifest, read_manifest
from bioblind._release.reader import Release


@contextmanager
def staged_release(out: Path, dataset: str, replaces: Manifest | None = None) -> Iterator[Path]:
    """Yield a folder that holds only the reviews of the release in `out`, which it then replaces.

    If `replaces` is given, `out` must still be that release at the end.
    """
    reviews = _content(out / REVIEWS)

    def check(place: Path) -> None:
        _check_replaceable(place, dataset)
        if _content(place / REVIEWS) != reviews or (replaces and read_manifest(place) != replaces):
            raise InputError(f"Another command changed {out} meanwhile, so it is left alone. Run this one again.")

    with staged(out, check) as folder:
        if reviews is not None:
            write_text(reviews.decode(), folder / REVIEWS)
        yield folder


def require_outside_a_release(out: Path) -> None:
    for folder in (out.resolve(), out.resolve().parent):
        if (folder / MANIFEST).exists() and (folder / "qc").is_dir():
            raise InputError(f"{out} is in a release, which this command must not change. Choose another --out.")


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _check_replaceable(out: Path, dataset: str) -> None:
    if is_vacant(out):
        return
    try:
        earlier = Release.open(out)
    except InputError as error:
        raise InputError(
            f"{out} exists and is not a release that bioblind can read, so it is left alone. "
            "Choose a new or empty folder."
        ) from error
    if earlier.manifest.dataset != dataset:
        raise InputError(
            f"{out} holds a release of {earlier.manifest.dataset}, not of {dataset}, so it is left alone. "
            "Choose another folder."
        )
    foreign = [
        name
        for name in earlier.files_on_disk()
        if name not in {*earlier.manifest.files, MANIFEST} and PurePosixPath(name).name not in FILE_BROWSER_LITTER
    ]
    if foreign:
        raise InputError(
            f"{out} holds files that are not part of its release: {listing(foreign)}. "
            "Replacing the release would lose them. Move them, or choose another folder."
        )
