"""Bringing one repository to one version: plan, commit, read back, tag."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from bioblind._core.errors import CheckError, InputError, listing
from bioblind._core.hashing import file_hash
from bioblind._core.progress import log
from bioblind._dataset import ANSWERS
from bioblind._release.hub.repository import Head, Repository
from bioblind._release.integrity import faults_of
from bioblind._release.manifest import CARD, MANIFEST, Manifest
from bioblind._release.reader import Release

SNAPSHOT_FOLDER = "snapshot"

_OUR_FOLDERS = ("data/", "qc/", f"{SNAPSHOT_FOLDER}/")


@dataclass(frozen=True, kw_only=True)
class Upload:
    repo_id: str
    private: bool
    unchanged: bool
    """The version was already there."""
    add: list[str]
    delete: list[str]


def plan(repository: Repository, head: Head | None, release: Release, *, private: bool) -> Upload:
    files, version = release.files_on_disk(), release.manifest.version
    if head is None:
        return Upload(repo_id=repository.id, private=private, unchanged=False, add=files, delete=[])
    if MANIFEST not in head.files and (foreign := sorted(set(head.files) - {".gitattributes", CARD})):
        raise InputError(f"{repository.id} holds {listing(foreign, 3)} and is not a release. Choose another name.")
    if version in head.versions:
        if not _holds(repository, f"v{version}", release):
            raise InputError(
                f"The tag v{version} of {repository.id} is taken by other content, and a tag is never moved. "
                "Publish under a new --version."
            )
        return Upload(repo_id=repository.id, private=head.private, unchanged=True, add=[], delete=[])
    stale = [name for name in head.files if name.startswith(_OUR_FOLDERS) and name not in files]
    return Upload(repo_id=repository.id, private=head.private, unchanged=False, add=files, delete=stale)


def carry_out(upload: Upload, head: Head | None, release: Release) -> None:
    """Carry out an upload. Each step may be repeated, so a run that was cut off is completed by the next."""
    repository, manifest = Repository(upload.repo_id), release.manifest
    if upload.unchanged:
        _read_back(repository, f"v{manifest.version}", release, same_bytes=False)
        return
    if head is None:
        repository.create(private=upload.private)
        head = repository.head()
        if head is None or head.versions or head.private != upload.private:
            raise InputError(f"{repository.id} is not the new repository that was planned. Run the command again.")
    log.info("Uploading %d files to %s", len(upload.add), repository.id)
    message = f"Release {manifest.dataset} {manifest.version}"
    commit = repository.commit(release.folder, upload.add, upload.delete, head.commit, message)
    # Read back first: a tag is never moved, so it must not be put on a bad upload.
    _read_back(repository, commit, release, same_bytes=True)
    repository.tag(manifest.version, commit)
    if repository.commit_of(manifest.version) != commit:
        raise CheckError(f"The tag v{manifest.version} of {repository.id} is not on the commit that was uploaded.")


def _holds(repository: Repository, revision: str, release: Release) -> bool:
    """Tell whether that revision has the same rows, card and sources. Parquet bytes may differ between builds."""
    ours, theirs = release.manifest, repository.manifest_only(revision).manifest
    sources = {name for name in release.files_on_disk() if name.startswith(f"{SNAPSHOT_FOLDER}/")}
    same = (ours.digest, ours.files[CARD]) == (theirs.digest, theirs.files.get(CARD))
    return same and sources <= set(repository.files(revision))


def _read_back(repository: Repository, revision: str, sent: Release, *, same_bytes: bool) -> None:
    log.info("Reading %s back", repository.id)
    names = sent.files_on_disk()
    with tempfile.TemporaryDirectory() as cache:  # an empty one, so that every byte comes from the Hub
        received = Release.open(repository.download(revision, names, Path(cache)))
        faults = list(faults_of(received))
        if same_bytes:
            faults += [name for name in names if file_hash(received.folder / name) != file_hash(sent.folder / name)]
    if faults or received.manifest.digest != sent.manifest.digest:
        found = listing(dict.fromkeys(faults)) or "the digest"
        raise CheckError(f"{repository.id} does not hold what was sent: {found} differs. Run the command again.")


def require_no_key(repository: Repository, manifest: Manifest) -> None:
    revealing = _revealing_prefixes(manifest)
    for commit, name in repository.history():
        if exposed := [file for file in repository.files(commit) if file.startswith(revealing)]:
            raise InputError(
                f"{repository.id} already holds the key: {name} has {exposed[0]}, which reveals labels. Whoever can "
                "read a repository can read all its history, so --key-repo would hide nothing. Keep this one "
                "private, and publish the questions to a new repository."
            )


def _revealing_prefixes(manifest: Manifest) -> tuple[str, ...]:
    matched = [split for split in manifest.subsets if manifest.matched_on(split)]
    matched_tables = [f"data/{config}/{split}-" for config in manifest.configs for split in matched]
    converted_key = f"{ANSWERS}/"  # in the Hub's own Parquet copy
    return (f"data/{ANSWERS}/", converted_key, "qc/", f"{SNAPSHOT_FOLDER}/", *matched_tables)
