"""manifest.json: what a release holds, and all that is needed to make it again."""

import datetime
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, StringConstraints

from bioblind._core.errors import InputError
from bioblind._core.hashing import text_hash
from bioblind._core.settings import Strict, as_list, parse
from bioblind._dataset import ANSWERS, PAIRS, RECENT, TEST
from bioblind._dataset.declaration import Purpose
from bioblind._dataset.task import Checks, Step, StepName, Task
from bioblind._io.writing import write_text
from bioblind._release.migration import migrated

FORMAT = 4

MANIFEST = "manifest.json"
CARD = "README.md"
LICENCE = "LICENSE"
CROISSANT = "croissant.json"
REPORT = "qc/report.json"
REPORT_PAGE = "qc/report.html"
DROPPED = "qc/dropped.parquet"
NAMES = "qc/names.parquet"
ORIGINALS = "qc/originals.parquet"
REVIEWS = "qc/reviews.json"

REPOSITORY_ID = r"[A-Za-z0-9][\w.-]*/\w[\w.-]*"
_SEAL = "seal"
_VERSION = r"^(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$"


def _inside_the_release(path: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", path):
        raise ValueError("expected a path inside the release")
    return path


RelativePath = Annotated[str, AfterValidator(_inside_the_release)]
Name = Annotated[str, StringConstraints(pattern=r"^\w+$")]  # it becomes part of file names
RepositoryId = Annotated[str, StringConstraints(pattern=f"^{REPOSITORY_ID}$")]
Side = Literal["published", "held_out"]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Record(BaseModel):
    """A model of stored data. Unknown keys are kept, so that later versions may add some."""

    model_config = ConfigDict(extra="allow", frozen=True)


class Table(Record):
    path: RelativePath
    rows: int
    digest: Sha256


class ConfigRecord(Record):
    purpose: Purpose | Literal["key"]
    description: str = ""
    hides_full_name: bool = False
    crowd: int | None = None
    """The fewest genes that share each prompt."""
    asked_where: str | None = None
    """A column of the key. Items in which it is null are not asked or scored."""
    identity: list[str] = Field(default_factory=list)
    """In a step of the name test, the fields in which it may differ from the other steps."""
    swapped_fields: list[str] = Field(default_factory=list)
    """The fields in which another gene's symbol stands for the mask."""
    fields: list[str]
    prompt: str | None
    splits: dict[Name, Table]


class SubsetRecord(Record):
    """What a split other than `test` is for."""

    description: str
    matched_on: list[str] = Field(default_factory=list)
    recommended: bool = False


class SourceRecord(Record):
    role: str
    file: str
    sha256: Sha256
    released: str
    url: str | None
    title: str
    homepage: str
    licence: str
    hub_licence: str
    citation: str
    redistributable: bool


class Funnel(Record):
    read: int
    kept: int
    dropped: dict[str, int]


class Erratum(Record):
    """A maintainer's correction of one item."""

    source_id: str
    label: str | None
    """The right label. None drops the item."""
    reason: str
    outcome: Literal["dropped", "corrected", "stale", "withheld"] | None = None
    """What it did in this release. A stale one did nothing, and a copy without the key withholds what each says."""
    was: str | None = None
    """The label that the sources give."""


class Change(Record):
    """What one version changed in the one before it."""

    version: str
    previous: str
    bump: str
    added: int
    removed: int
    relabelled: int
    reworded: int


class About(Strict):
    """What the publisher says of a release."""

    authors: Annotated[list[str], BeforeValidator(as_list)] = Field(default_factory=list)
    contact: str = ""
    url: Annotated[str, StringConstraints(pattern=r"^(?:https?://[^\s<>]+)?$")] = ""
    citation: str = ""
    note: str = ""
    date: datetime.date | None = None
    """Stands for the date of publication, where no source has one."""


class Part(Record):
    """One of the two releases into which chance has divided a dataset's items."""

    side: Side
    share: Annotated[float, Field(gt=0, lt=1)]
    """Of the units, those that are held out. It is the same in every version."""
    other_digest: Sha256
    other_errata: int = 0
    """In the published part, how many errata are on held-out items. Only the other part lists them."""


class Manifest(Record):
    format: int = FORMAT
    dataset: str
    version: Annotated[str, StringConstraints(pattern=_VERSION)]
    bioblind_version: str
    digest: Sha256
    key_digest: Sha256
    canary: str
    synthetic: bool
    repository: RepositoryId | None = None
    """Where this copy was published."""
    key_repository: RepositoryId | None = None
    """Set in a copy that lacks whatever reveals labels: where the whole release is."""
    sources: list[SourceRecord]
    funnel: Funnel
    facts: dict[str, JsonValue]
    left_out: list[str]
    task: Task
    name_test: list[Step]
    """Its steps, in order. Empty if the release has none."""
    configs: dict[Name, ConfigRecord]
    subsets: dict[Name, SubsetRecord]
    files: dict[RelativePath, Sha256]
    options: dict[str, JsonValue]
    policy: dict[str, JsonValue]
    checks: Checks
    errata: list[Erratum] = Field(default_factory=list)
    history: list[Change] = Field(default_factory=list)
    """The newest first."""
    about: About = About()
    holdout: Part | None = None

    @property
    def title(self) -> str:
        return self.task.title + (" (synthetic sample)" if self.synthetic else "")

    @property
    def holdout_share(self) -> float | None:
        return self.holdout.share if self.holdout else None

    @property
    def is_invented(self) -> bool:
        """Whether no row derives from anyone's data, so that only our own licence applies."""
        return self.synthetic or not self.sources

    @property
    def main_config(self) -> str:
        return self.headline_configs[0]

    @property
    def step_configs(self) -> dict[StepName, str]:
        """The config of each step of the name test, in order."""
        return {step.name: step.config for step in self.name_test}

    def named_twin(self, blinded: str) -> str:
        """Name the config that a blinded one is to be compared with."""
        steps = self.step_configs
        return steps["own_name"] if steps.get("no_name") == blinded else self.main_config

    @property
    def recommended_split(self) -> str:
        return next((name for name in self.splits if name in self.subsets and self.subsets[name].recommended), TEST)

    @property
    def clean_split(self) -> str | None:
        """The split that gives the clean score. None if the release has none."""
        wanted = self.task.clean and {"new_labels": RECENT, "pairs": PAIRS}[self.task.clean.basis]
        return wanted if wanted in self.subsets else None

    def matched_on(self, split: str) -> list[str]:
        return self.subsets[split].matched_on if split in self.subsets else []

    @property
    def question_configs(self) -> dict[str, ConfigRecord]:
        return {name: config for name, config in self.configs.items() if name != ANSWERS}

    @property
    def headline_configs(self) -> list[str]:
        """The main config, and the first blinded one."""
        first = {config.purpose: name for name, config in reversed(self.configs.items())}
        return [first[purpose] for purpose in ("main", "blinded") if purpose in first]

    @property
    def default_configs(self) -> list[str]:
        """Those that a model is asked by default: the headline ones, and the steps of the name test."""
        return list(dict.fromkeys([*self.headline_configs, *self.step_configs.values()]))

    @property
    def held_configs(self) -> dict[str, ConfigRecord]:
        """The configs and splits that this copy has."""
        if self.key_repository is None:
            return self.configs
        return {
            name: config.model_copy(update={"splits": held})
            for name, config in self.configs.items()
            if (held := {split: table for split, table in config.splits.items() if table.path in self.files})
        }

    @property
    def splits(self) -> dict[str, int]:
        """The number of items in each split."""
        return {name: table.rows for name, table in self.configs[ANSWERS].splits.items()}


def tables(configs: Mapping[str, ConfigRecord]) -> Iterator[tuple[str, str, Table]]:
    for name, config in configs.items():
        for split, table in config.splits.items():
            yield name, split, table


def combined_digest(configs: Mapping[str, ConfigRecord], only: Collection[str] | None = None) -> str:
    chosen = {name: config for name, config in configs.items() if only is None or name in only}
    return text_hash(*sorted(f"{name} {split} {table.digest}" for name, split, table in tables(chosen)))


def checked_version(version: str) -> str:
    number = version.removeprefix("v")
    if not re.fullmatch(_VERSION, number):
        raise InputError(f"Expected a version such as 1.0.0, found {version!r}.")
    return number


def parsed_version(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def read_manifest(folder: Path) -> Manifest:
    path, data = folder / MANIFEST, _stored_manifest(folder)
    if data.get("format", 1) not in range(1, FORMAT + 1):
        raise InputError(f"{path}: expected format 1 to {FORMAT}, found {data['format']!r}. Upgrade bioblind.")
    data = migrated(data, path)
    manifest = parse({key: value for key, value in data.items() if key != _SEAL}, Manifest, str(path))
    purposes = {config.purpose for config in manifest.configs.values()}
    if ANSWERS not in manifest.configs or "main" not in purposes:
        raise InputError(f"{path}: expected a main config and the config {ANSWERS!r}. Restore it, or build again.")
    _require_no_link_out(folder, [*manifest.files, *(table.path for *_, table in tables(manifest.configs)), REVIEWS])
    return manifest


def write_manifest(manifest: Manifest, folder: Path) -> None:
    """Write the manifest with its seal. A stored one keeps the format that its maker reads, unless that has no seal."""
    data = manifest.model_dump(mode="json", exclude_unset=manifest.format < FORMAT)
    data["format"] = max(2, manifest.format)
    write_text(json.dumps({**data, _SEAL: _seal_of(data)}, indent=2, ensure_ascii=False) + "\n", folder / MANIFEST)


def is_seal_broken(folder: Path) -> bool:
    """Tell whether the manifest was edited after it was written. Format 1 has no seal, and no task."""
    data = _stored_manifest(folder)
    if data.get("format", 1) == 1 and "task" not in data:
        return False
    seal = data.pop(_SEAL, None)
    return bool(seal != _seal_of(data))


def _seal_of(data: Mapping[str, object]) -> str:
    return text_hash(json.dumps(data, sort_keys=True, separators=(",", ":")))


def _stored_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: expected a release, found no {MANIFEST}. Give the folder of a build.")
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}). Restore it, or build again.") from error
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected a JSON object. Restore it, or build again.")
    return data


def _require_no_link_out(folder: Path, names: Iterable[str]) -> None:
    inside = folder.resolve()
    if inside.parent.name == "snapshots" and (inside.parent.parent / "blobs").is_dir():
        return  # the Hub's cache, which holds every file as a link of its own making
    for name in names:
        if not Path(os.path.realpath(inside / name)).is_relative_to(inside):
            raise InputError(f"{folder / name} is a link that leads out of the release. Put the file itself there.")
