"""Publishing a release on the Hugging Face Hub."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import get_token

from bioblind._commands.fetch import locate
from bioblind._commands.reading import diff_of
from bioblind._core.errors import CheckError, InputError, listing
from bioblind._core.progress import log
from bioblind._io.text import read_text
from bioblind._io.writing import write_text
from bioblind._pipeline import seal
from bioblind._release.changes import Bump, compared_files, next_version
from bioblind._release.errata import withheld
from bioblind._release.hub.opening import open_release
from bioblind._release.hub.repository import Head, Repository
from bioblind._release.hub.upload import SNAPSHOT_FOLDER, Upload, carry_out, plan, require_no_key
from bioblind._release.integrity import faults_of
from bioblind._release.manifest import CARD, MANIFEST, checked_version, parsed_version, tables
from bioblind._release.reader import Release
from bioblind._release.terms import TERMS, require_terms, under_current_terms
from bioblind._snapshots.pinning import PathArgument, Snapshot, copy_snapshot, read_snapshot
from bioblind.cards.render import restamped
from bioblind.qc.spotcheck.reviews import open_faults


@dataclass(frozen=True, kw_only=True)
class Publication:
    version: str
    digest: str
    dry_run: bool
    previous_version: str | None
    bump: Bump | None
    """The change since the previous version."""
    uploads: list[Upload]
    """For each repository: its `repo_id`, `private`, `unchanged`, and the files to `add` and `delete`."""


def publish(
    release: PathArgument,
    repo_id: str,
    *,
    version: str | None = None,
    public: bool = False,
    key_repo: str | None = None,
    with_snapshot: bool = False,
    snapshot: PathArgument | None = None,
    dry_run: bool = False,
    terms: PathArgument | None = None,
) -> Publication:
    """Verify a release, upload it in one commit, read it back and tag it. The local release is not changed.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        repo_id: The dataset repository, as OWNER/NAME.
        version: Instead of the release's own.
        public: If the repository is new, make it public.
        key_repo: A private repository for the whole release. `repo_id` then gets only what reveals no label.
        with_snapshot: Add the sources that may be shared.
        snapshot: Where those are, if they have moved.
        dry_run: Give the plan, and change nothing.
        terms: A text file with a source's terms in full, to go with the release.
    """
    if key_repo is not None and key_repo.lower() == repo_id.lower():
        raise InputError("The key's repository must differ from the questions'.")
    questions = Repository(repo_id)
    key = None if key_repo is None else Repository(key_repo)
    local = _publishable(release)
    version = checked_version(version or local.manifest.version)
    _check_token(dry_run)
    key_head = _private_head(key) if key else None
    head = questions.head()
    if local.manifest.holdout and local.manifest.holdout.side == "held_out" and (public or (head and not head.private)):
        raise InputError(f"{release} is a held-out part, which is of no use once it is public. Choose a private place.")
    if key and head:
        require_no_key(questions, local.manifest)
    elif head:
        _require_key_to_belong(questions, head)
    if public and head and head.private:
        shown = "every version" if key else "every version, with its key"
        log.warning("%s exists and stays private. Making it public in its settings would show %s.", repo_id, shown)

    terms_text = None if terms is None else read_text(Path(terms))
    if key is None and (public or (head and not head.private)):
        require_terms(local.manifest, terms_text)

    with tempfile.TemporaryDirectory() as scratch:
        stamp: dict[str, object] = {"version": version, "repository": key_repo or repo_id}
        if terms_text:
            write_text(terms_text, Path(scratch, "whole", TERMS))
        whole = _stamped_copy(local, _own_files(local), Path(scratch, "whole"), stamp)
        previous, bump = _check_version(questions, head, whole)
        if with_snapshot:
            copy_snapshot(_shareable_sources(local, snapshot), whole.folder / SNAPSHOT_FOLDER)
        if key is None:
            destinations = [_Destination(questions, head, whole, private=not public)]
        else:
            stamp |= {"repository": repo_id, "key_repository": key.id, "errata": withheld(local.manifest.errata)}
            keyless = _stamped_copy(local, _label_free_files(local), Path(scratch, "keyless"), stamp)
            # The key goes first, so that no questions are ever published without it.
            destinations = [
                _Destination(key, key_head, whole, private=True),
                _Destination(questions, head, keyless, private=not public),
            ]
        uploads = [plan(place.repository, place.head, place.copy, private=place.private) for place in destinations]
        if not dry_run:
            for upload, place in zip(uploads, destinations, strict=True):
                carry_out(upload, place.head, place.copy)
    digest = local.manifest.digest
    return Publication(
        version=version, digest=digest, dry_run=dry_run, previous_version=previous, bump=bump, uploads=uploads
    )


@dataclass(frozen=True)
class _Destination:
    repository: Repository
    head: Head | None
    """None if the repository does not exist yet."""
    copy: Release
    private: bool


def _publishable(name: PathArgument) -> Release:
    release = open_release(name)
    release.require_intact(faults_of(release))
    if faulty := open_faults(release):
        raise CheckError(
            f"A spot check found faults in {listing(faulty)}. Build again so that they are gone, or import "
            "a sheet that marks them accepted, with a note."
        )
    return Release(release.folder, under_current_terms(release.manifest))


def _check_token(dry_run: bool) -> None:
    if get_token() is None:
        message = "There is no Hugging Face token. Run `hf auth login`, or set HF_TOKEN to a token with write access."
        if not dry_run:
            raise InputError(message)
        log.warning("%s Without one, this plan takes a private repository for a new one.", message)


def _private_head(key: Repository) -> Head | None:
    head = key.head()
    if head and not head.private:
        raise InputError(f"{key.id} is public, so it cannot hold the key. Choose a private repository.")
    return head


def _require_key_to_belong(repository: Repository, head: Head) -> None:
    """Refuse a repository whose last upload kept the key out, even if that was cut off before its tag."""
    last = repository.manifest_only(head.commit).manifest if head.commit and MANIFEST in head.files else None
    if last and last.key_repository:
        raise InputError(
            f"Version {last.version} keeps its key out of {repository.id}. Give --key-repo {last.key_repository} again."
        )


def _check_version(repository: Repository, head: Head | None, release: Release) -> tuple[str | None, Bump | None]:
    """Refuse too low a version. Return the last published one, and the bump that the changes since then need."""
    version = release.manifest.version
    if head is None or not head.versions or version in head.versions:
        return None, None
    last = head.versions[-1]
    earlier = open_release(f"{repository.id}@{last}", needs=compared_files)
    parts = (earlier.manifest.holdout, release.manifest.holdout)
    if len({part and (part.side, part.share) for part in parts}) > 1:
        raise InputError(
            f"Version {last} of {repository.id} is divided otherwise, so items would change sides. Build this one "
            f"with --previous {repository.id}@{last}."
        )
    bump = diff_of(earlier, release).bump
    least = next_version(last, bump)
    if parsed_version(version) < parsed_version(least):
        raise InputError(
            f"Version {version} is too low: the last published is {last}, and the change since then is {bump}. "
            f"Give --version {least}. `bioblind diff {repository.id}@{last} RELEASE` lists it."
        )
    return last, bump


def _stamped_copy(release: Release, files: Iterable[str], folder: Path, stamp: dict[str, object]) -> Release:
    release.copy_to(folder, files)
    copy = Release(folder, release.manifest).updated(**stamp).with_file_hashes()
    card = (release.folder / CARD).read_text(encoding="utf-8")
    write_text(restamped(card, copy.manifest), folder / CARD)
    return seal(copy)


def _own_files(release: Release) -> list[str]:
    """List a release's files, less its snapshot.

    A downloaded copy that was then reviewed lists its snapshot too, which may hold what must not be shared.
    """
    return [name for name in release.manifest.files if not name.startswith(f"{SNAPSHOT_FOLDER}/")]


def _label_free_files(release: Release) -> list[str]:
    """List the files that reveal no label. Which items are in a matched split says something about theirs."""
    manifest = release.manifest
    questions = tables(manifest.question_configs)
    return [table.path for _, split, table in questions if not manifest.matched_on(split)]


def _shareable_sources(release: Release, snapshot: PathArgument | None) -> Snapshot:
    given = read_snapshot(Path(snapshot)) if snapshot is not None else None
    pins = []
    for source in release.manifest.sources:
        if source.redistributable:
            pins.append(locate(source, release.manifest, given))
        else:
            log.warning(
                "The source %s is left out: its licence may not allow sharing it (%s).", source.role, source.licence
            )
    return Snapshot(pins, release.manifest.synthetic)
