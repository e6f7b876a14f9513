"""From a release to a comparison of models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from bioblind._commands.compare import Comparison, check_destinations, compare, file_name_for
from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._evaluation.harnesses.settings import Settings
from bioblind._evaluation.scoring.calculator import arm_name
from bioblind._evaluation.scoring.logs import REPEAT
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.questions import provenance, question_task, questions_to_ask, tool_schema
from bioblind._evaluation.scoring.scores import checked_report
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument

_CHARACTERS_PER_TOKEN = 4
_STANDARD_ERRORS_TO_DETECT = 2.8  # a 95% interval excludes the bar four times in five


@dataclass(frozen=True, kw_only=True)
class RunPlan:
    split: str
    configs: list[str]
    items: int
    requests: int
    """Those that are still to be made, over all models and repeats. A calculator's further turns are not counted."""
    input_tokens: int
    """An estimate, at four characters a token."""
    detectable_gap: float | None
    """The smallest gap that would be found four times in five. None if these configs cannot test recall."""


def run(
    release: PathArgument,
    models: str | Sequence[str],
    out: PathArgument,
    *,
    split: str | None = None,
    configs: Sequence[str] | None = None,
    items: int | None = None,
    tool: bool = False,
    calculator: bool = False,
    repeats: int = 1,
    max_tokens: int | None = None,
    max_connections: int | None = None,
    base_url: str | None = None,
    model_args: Mapping[str, Any] | None = None,
    board: PathArgument | None = None,
    dry_run: bool = False,
) -> Comparison | RunPlan:
    """Ask each model through Inspect, keep the logs in `out`, and compare the models there.

    Models are named as Inspect names them. Only questions that the logs have no reply to are asked. With `dry_run`
    nothing is asked or written, and the result is a `RunPlan`. With `calculator` a model may call one, and is named
    MODEL+calculator. `repeats` asks each question that many times.
    """
    names = list(dict.fromkeys([models] if isinstance(models, str) else models))
    if not names or not all("/" in name for name in names):
        raise InputError(f"Expected models as PROVIDER/MODEL, such as openai/gpt-4o, found {listing(names) or 'none'}.")
    if repeats < 1:
        raise InputError(f"Expected at least 1 repeat, found {repeats}.")
    if tool and calculator:
        raise InputError("--tool forces the reply at once, which leaves no turn for --calculator. Choose one.")
    check_destinations(out, board)
    opened = open_release(release)
    question_task(opened)
    if tool:
        tool_schema(opened)
    split = split or opened.manifest.recommended_split
    chosen = list(dict.fromkeys(configs or _default_configs(opened.manifest, repeats)))
    questions = questions_to_ask(opened, chosen, split, items)
    settings = Settings(
        tool=tool,
        calculator=calculator,
        max_tokens=max_tokens,
        model_args=model_args or {},
        base_url=base_url,
        max_connections=max_connections,
    )
    folders = {name: _log_folders(name, settings, opened.manifest, repeats, Path(out)) for name in names}
    every_folder = list(chain.from_iterable(folders.values()))
    if dry_run:
        remaining = [_unanswered(questions, folder, settings, recover=False) for folder in every_folder]
        return _plan(opened, split, chosen, questions["item_id"].n_unique(), pl.concat(remaining))

    _ask_all(folders, settings, opened, questions, {**provenance(opened, chosen, split), "items": items}, Path(out))
    return compare(release, every_folder, split=split, items=items, out=out, board=board)


def _default_configs(manifest: Manifest, repeats: int) -> list[str]:
    for_recall = manifest.recall_test.configs if manifest.recall_test else []
    for_repeats = MEASURES[manifest.task.measure].repeated if repeats > 1 else []
    return [*manifest.headline_configs, *for_recall, *(name for name in for_repeats if name in manifest.configs)]


def _log_folders(model: str, settings: Settings, manifest: Manifest, repeats: int, out: Path) -> list[Path]:
    """Name a folder of logs for each repeat, under this release and these settings."""
    name = file_name_for(arm_name(model, calculator=settings.calculator), manifest.digest, settings.fingerprint(model))
    names = [name, *(f"{name}-repeat-{repeat}" for repeat in range(2, repeats + 1))]
    return [out / "logs" / name for name in names]


def _ask_all(
    folders: Mapping[str, Sequence[Path]],
    settings: Settings,
    release: Release,
    questions: pl.DataFrame,
    recorded: Mapping[str, object],
    out: Path,
) -> None:
    """Ask each model its unanswered questions. One model's failure does not keep the others waiting."""
    _require_inspect()
    from bioblind._evaluation.harnesses.asking import ask

    failures = []
    try:
        lock = FileLock(out / "logs" / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another run is writing into {out}. Wait for it to end, or choose another --out.") from error
    with lock:
        for model, repeats in folders.items():
            try:
                for repeat, folder in enumerate(repeats, start=1):
                    remaining = _unanswered(questions, folder, settings, recover=True)
                    title = f"{model}, repeat {repeat}" if len(repeats) > 1 else model
                    log.info("%s: %s of %s questions to ask", title, f"{remaining.height:,}", f"{questions.height:,}")
                    if remaining.height:
                        ask(model, settings, release, remaining, {**recorded, REPEAT: repeat}, folder)
            except InputError as error:
                failures.append(str(error))
    if failures:
        raise InputError(f"{' '.join(failures)} The replies so far are kept, and the same command resumes.")


def _unanswered(questions: pl.DataFrame, folder: Path, settings: Settings, *, recover: bool) -> pl.DataFrame:
    if not folder.is_dir():
        return questions
    _require_inspect()
    from bioblind._evaluation.harnesses.asking import answered_in

    return questions.filter(~pl.col("id").is_in(list(answered_in(folder, settings, recover=recover))))


def _require_inspect() -> None:
    if find_spec("inspect_ai") is None:
        raise InputError("Running models needs Inspect. In a checkout, install it with: pip install '.[inspect]'")


def _plan(release: Release, split: str, configs: list[str], items: int, requests: pl.DataFrame) -> RunPlan:
    characters = int(requests["prompt"].str.len_chars().cast(pl.Int64).sum())
    return RunPlan(
        split=split,
        configs=configs,
        items=items,
        requests=requests.height,
        input_tokens=math.ceil(characters / _CHARACTERS_PER_TOKEN),
        detectable_gap=_detectable_gap(release, split, configs, items),
    )


def _detectable_gap(release: Release, split: str, configs: Sequence[str], items: int) -> float | None:
    """Estimate the smallest gap that would be found four times in five.

    For a model whose answers are right half of the time, and independent from item to item and config to config.
    """
    test = release.manifest.recall_test
    if test is None or not set(test.configs) <= set(configs):
        return None
    readers = checked_report(release).splits[split].blinding[test.blinded].readers if test.blinded else None
    bar = max(0, readers.honest_gap) if readers else 0
    return min(1, bar + _STANDARD_ERRORS_TO_DETECT * math.sqrt(0.25 * len(test.configs) / items))
