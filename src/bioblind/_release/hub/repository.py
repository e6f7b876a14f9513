"""One dataset repository, with the Hub's errors turned into ours."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors

from bioblind._core.errors import InputError
from bioblind._release.manifest import MANIFEST, REPOSITORY_ID, parsed_version
from bioblind._release.reader import Release


@dataclass(frozen=True)
class Head:
    """A repository as it stands."""

    commit: str | None
    private: bool
    files: list[str]
    versions: list[str]
    """Lowest first."""


@dataclass(frozen=True)
class Repository:
    id: str

    def __post_init__(self) -> None:
        if not re.fullmatch(REPOSITORY_ID, self.id):
            raise InputError(f"Expected a repository as OWNER/NAME, found {self.id!r}.")

    def head(self) -> Head | None:
        """Read the repository's state. None if there is no such repository, or none that this token may see."""
        with self._api() as api:
            try:
                info = api.repo_info(self.id, repo_type="dataset", revision="main")
            except errors.RepositoryNotFoundError:
                return None
            tags = api.list_repo_refs(self.id, repo_type="dataset").tags
        versions = [tag.name[1:] for tag in tags if re.fullmatch(r"v\d+\.\d+\.\d+", tag.name)]
        return Head(info.sha, bool(info.private), self.files(info.sha), sorted(versions, key=parsed_version))

    def files(self, revision: str | None) -> list[str]:
        with self._api() as api:
            return api.list_repo_files(self.id, repo_type="dataset", revision=revision)

    def history(self) -> Iterator[tuple[str, str]]:
        """Yield each commit that a tag, a branch or a pull request leads to, and what to call it.

        Their tips come first.
        """
        with self._api() as api:
            refs = api.list_repo_refs(self.id, repo_type="dataset", include_pull_requests=True)
        every_ref = [*refs.tags, *refs.branches, *refs.converts, *(refs.pull_requests or [])]
        tips = {ref.target_commit: ref.ref for ref in reversed(every_ref)}  # a tag names a commit best
        yield from reversed(tips.items())
        seen = set(tips)
        for tip in tips:
            unseen = [commit for commit in self._commits_up_to(tip) if commit not in seen]
            seen.update(unseen)
            yield from ((commit, f"the commit {commit[:12]}") for commit in unseen)

    def _commits_up_to(self, tip: str) -> list[str]:
        with self._api() as api:
            return [commit.commit_id for commit in api.list_repo_commits(self.id, repo_type="dataset", revision=tip)]

    def create(self, *, private: bool) -> None:
        with self._api() as api:
            api.create_repo(self.id, repo_type="dataset", private=private, exist_ok=True)

    def commit(self, folder: Path, add: Sequence[str], delete: Sequence[str], parent: str | None, message: str) -> str:
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, folder / name) for name in add),
            *(CommitOperationDelete(name, is_folder=False) for name in delete),
        ]
        with self._api() as api:
            done = api.create_commit(
                self.id, operations, commit_message=message, repo_type="dataset", parent_commit=parent
            )
        return str(done.oid)

    def tag(self, version: str, commit: str) -> None:
        with self._api() as api:
            api.create_tag(self.id, tag=f"v{version}", revision=commit, repo_type="dataset")

    def commit_of(self, version: str) -> str | None:
        with self._api(version) as api:
            return api.repo_info(self.id, repo_type="dataset", revision=f"v{version}").sha

    def download(self, revision: str, names: Collection[str], cache: Path | None = None) -> Path:
        """Download files at a revision, and return their folder in the Hub client's cache or in `cache`."""
        with self._api(revision) as api:
            for name in names:
                path = api.hf_hub_download(self.id, name, repo_type="dataset", revision=revision, cache_dir=cache)
        return Path(str(path)).parents[name.count("/")]

    def manifest_only(self, revision: str) -> Release:
        return Release.open(self.download(revision, [MANIFEST]))

    @contextmanager
    def _api(self, revision: str = "") -> Iterator[HfApi]:
        try:
            yield HfApi(library_name="bioblind")
        except errors.RevisionNotFoundError as error:
            raise InputError(f"{self.id} has no version {revision}. Its tags show those that it has.") from error
        except errors.RemoteEntryNotFoundError as error:
            raise MissingFileError(f"{self.id} at {revision} lacks a file: {error.response.url}.") from error
        except (httpx2.HTTPError, errors.EntryNotFoundError, OSError, RuntimeError, ValueError) as error:
            raise InputError(f"{self.id}: {_explained(error)}") from error


class MissingFileError(InputError):
    pass


def _explained(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, errors.HfHubHTTPError):
        cause = cause.__cause__
    if not isinstance(cause, errors.HfHubHTTPError):
        return f"the request to the Hub failed ({type(error).__name__}: {error}). Run the command again to resume."
    status = cause.response.status_code
    if status in (401, 403, 404):
        return (
            f"the Hub refused the token, or has no such repository (status {status}). Check the name, and that "
            "HF_TOKEN or `hf auth login` gives access to it: write access, to publish."
        )
    if status in (409, 412):
        return f"someone changed the repository or took the tag meanwhile (status {status}). Run the command again."
    return f"the Hub answered {status}: {cause.server_message or 'no reason given'}. Run the command again to resume."
