"""Reading releases: verifying one, loading its questions with their answers, and comparing two."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bioblind._dataset import ANSWERS, TEST
from bioblind._release.changes import Diff, compared_files, diff_of_rows
from bioblind._release.freezing import as_arrow
from bioblind._release.hub.opening import open_release
from bioblind._release.integrity import faults_of
from bioblind._release.manifest import CARD
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument
from bioblind.cards.render import without_stamps

if TYPE_CHECKING:
    from datasets import Dataset


@dataclass(frozen=True, kw_only=True)
class Verification:
    passed: bool
    dataset: str
    version: str
    digest: str
    key_digest: str
    faults: dict[str, str]
    """Each file that differs from the manifest, and how."""


def verify(release: PathArgument) -> Verification:
    """Check every file against its hash, and every table's rows against the digests.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
    """
    opened = open_release(release, with_key=False)
    faults, manifest = faults_of(opened), opened.manifest
    return Verification(
        passed=not faults,
        dataset=manifest.dataset,
        version=manifest.version,
        digest=manifest.digest,
        key_digest=manifest.key_digest,
        faults=faults,
    )


def load(release: PathArgument, config: str = "main", split: str = TEST) -> "Dataset":
    """Load a config's rows joined to the key, after checking both against the release's digest.

    A key column with the name of a field, such as the unmasked `gene`, gets the prefix `key_`.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        config: The config to load.
        split: The split to load.
    """
    from datasets import Dataset

    opened = open_release(release, needs=lambda found: {found.table(name, split).path for name in (config, ANSWERS)})
    rows = opened.checked_rows(config, split)
    if config != ANSWERS:
        key = opened.checked_rows(ANSWERS, split)
        key = key.rename({name: f"key_{name}" for name in key.columns if name in rows and name != "item_id"})
        rows = rows.join(key, on="item_id", maintain_order="left")
    return Dataset(as_arrow(rows))


def diff(old: PathArgument, new: PathArgument) -> Diff:
    """List the items that changed between two releases, and the version bump that follows.

    The bump is major if an item was removed, relabelled or reworded in a config that scores rest on.
    It is minor for any other change to the rows, and patch if only the card changed.

    Args:
        old: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        new: The later release, likewise.
    """
    return diff_of(open_release(old, needs=compared_files), open_release(new, needs=compared_files))


def diff_of(old: Release, new: Release) -> Diff:
    found = diff_of_rows(old, new)
    return replace(found, bump="patch") if found.bump == "none" and _card(old) != _card(new) else found


def _card(release: Release) -> str:
    return without_stamps((release.folder / CARD).read_text(encoding="utf-8"))
