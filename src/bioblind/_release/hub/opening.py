"""Opening a release by its name: a folder, or OWNER/NAME@VERSION."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from bioblind._core.errors import CheckError, InputError
from bioblind._release.manifest import REPOSITORY_ID, checked_version
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument

Needs = Callable[[Release], Iterable[str]]


def _every_file(release: Release) -> Iterable[str]:
    return release.manifest.files


def open_release(name: PathArgument, *, needs: Needs = _every_file, with_key: bool = True) -> Release:
    """Open a release in a folder or on the Hub.

    `needs` names the files to download. `with_key` follows a copy that lacks its key to the one that has it.
    """
    on_hub = re.fullmatch(f"({REPOSITORY_ID})@(.+)", str(name)) if not Path(name).exists() else None
    if on_hub:
        repository, version = on_hub[1], checked_version(on_hub[2])
        release = _from_hub(repository, version, lambda found: _unless_keyless(found, needs, with_key))
    elif re.fullmatch(REPOSITORY_ID, str(name)) and not Path(name).exists():
        raise InputError(f"{name}: no such folder. For a release on the Hub, give its version: {name}@1.0.0.")
    else:
        release = Release.open(Path(name))
    key_repository = release.manifest.key_repository
    if not with_key or key_repository is None:
        return release
    try:
        whole = _from_hub(key_repository, release.manifest.version, needs)
    except InputError as error:
        raise InputError(f"The key of {name} is in a private repository. {error}") from error
    if whole.manifest.digest != release.manifest.digest:
        raise CheckError(f"{key_repository} holds the key of another release than {name}: their digests differ.")
    return whole


def _unless_keyless(release: Release, needs: Needs, with_key: bool) -> Iterable[str]:
    return [] if with_key and release.manifest.key_repository else needs(release)


def _from_hub(repo_id: str, version: str, needs: Needs) -> Release:
    from bioblind._release.hub.repository import MissingFileError, Repository

    repository = Repository(repo_id)
    release = repository.manifest_only(f"v{version}")
    if release.manifest.version != version:
        raise CheckError(f"The tag v{version} of {repo_id} holds version {release.manifest.version}. It was moved.")
    for file in needs(release):
        try:
            # The cache names each folder after its commit, so that every file is of the manifest's commit.
            repository.download(release.folder.name, [file])
        except MissingFileError:
            continue  # the checks that follow name it
    return release
