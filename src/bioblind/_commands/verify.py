"""Checking that a release is as it was built."""

from dataclasses import dataclass

from bioblind._release.hub.opening import open_release
from bioblind._release.integrity import faults_of
from bioblind._snapshots.pinning import PathArgument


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
    """Check every file against its hash, and every table's rows against the digests."""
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
