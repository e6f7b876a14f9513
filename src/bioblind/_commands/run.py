"""From a release to a comparison of models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from bioblind._commands.compare import Comparison, check_destinations, compare, file_name_for
from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._evaluation.harnesses.settings import Settings
from bioblind._evaluation.scoring.questions import provenance, question_task, questions_to_ask, tool_schema
from bioblind._evaluation.scoring.scoring import checked_report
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
    """Those that are still to be made, over all models."""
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
    max_tokens: int | None = None,
    max_connections: int | None = None,
    base_url: str | None = None,
    model_args: Mapping[str, Any] | None = None,
    board: PathArgument | None = None,
    dry_run: bool = False,
) -> Comparison | RunPlan:
    """Ask each model through Inspect, keep the logs in `out`, and compare the models there.

    Models are named as Inspect names them. Only questions that the logs have no reply to are asked. With `dry_run`
    nothing is asked or written, and the result is a `RunPlan`.
    """
    names = list(dict.fromkeys([models] if isinstance(models, str) else models))
    if not names or not all("/" in name for name in names):
        raise InputError(f"Expected models as PROVIDER/MODEL, such as openai/gpt-4o, found {listing(names) or 'none'}.")
    check_destinations(out, board)
    opened = open_release(release)
    question_task(opened)
    if tool:
        tool_schema(opened)
    split = split or opened.manifest.recommended_split
    chosen = list(dict.fromkeys(configs or _default_configs(opened.manifest)))
    questions = questions_to_ask(opened, chosen, split, items)
    settings = Settings(
        tool=tool,
        max_tokens=max_tokens,
        model_args=model_args or {},
        base_url=base_url,
        max_connections=max_connections,
    )
    # Replies to another release's questions could not be scored against this one.
    identity = (opened.manifest.digest, settings.fingerprint)
    folders = {name: Path(out, "logs", file_name_for(name, *identity)) for name in names}
    if dry_run:
        remaining = [_unanswered(questions, folder, recover=False) for folder in folders.values()]
        return _plan(opened, split, chosen, questions["item_id"].n_unique(), pl.concat(remaining))

    _ask_all(folders, settings, opened, questions, {**provenance(opened, chosen, split), "items": items}, Path(out))
    return compare(release, list(folders.values()), split=split, items=items, out=out, board=board)


def _default_configs(manifest: Manifest) -> list[str]:
    return [*manifest.headline_configs, *(manifest.recall_test.configs if manifest.recall_test else [])]


def _ask_all(
    folders: Mapping[str, Path],
    settings: Settings,
    release: Release,
    questions: pl.DataFrame,
    recorded: Mapping[str, object],
    out: Path,
) -> None:
    """One model's failure does not keep the others waiting."""
    _require_inspect()
    from bioblind._evaluation.harnesses.asking import ask

    failures = []
    try:
        lock = FileLock(out / "logs" / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another run is writing into {out}. Wait for it to end, or choose another --out.") from error
    with lock:
        for model, folder in folders.items():
            remaining = _unanswered(questions, folder, recover=True)
            log.info("%s: %s of %s questions to ask", model, f"{remaining.height:,}", f"{questions.height:,}")
            try:
                if remaining.height:
                    ask(model, settings, release, remaining, recorded, folder)
            except InputError as error:
                failures.append(str(error))
    if failures:
        raise InputError(f"{' '.join(failures)} The replies so far are kept, and the same command resumes.")


def _unanswered(questions: pl.DataFrame, folder: Path, *, recover: bool) -> pl.DataFrame:
    if not folder.is_dir():
        return questions
    _require_inspect()
    from bioblind._evaluation.harnesses.asking import answered_in

    return questions.filter(~pl.col("id").is_in(list(answered_in(folder, recover=recover))))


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
    """For a model whose answers are right half of the time, and independent from item to item and config to config."""
    test = release.manifest.recall_test
    if test is None or not set(test.configs) <= set(configs):
        return None
    readers = checked_report(release).splits[split].blinding[test.blinded].readers if test.blinded else None
    bar = max(0, readers.honest_gap) if readers else 0
    return min(1, bar + _STANDARD_ERRORS_TO_DETECT * math.sqrt(0.25 * len(test.configs) / items))
