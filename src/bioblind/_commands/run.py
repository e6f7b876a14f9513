"""From a release to a comparison of models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, count
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from bioblind._commands.compare import Comparison, check_destinations, compare_read, file_name_for
from bioblind._commands.score import results_folder
from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._dataset import ANSWERS
from bioblind._evaluation.harnesses.backends import Backend, Models, make_backends
from bioblind._evaluation.harnesses.settings import Effort, Settings
from bioblind._evaluation.scoring.logs import REPEAT, SERVED
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.metrics import NAME, with_names
from bioblind._evaluation.scoring.name_test import FEWEST_NAMES, disjoint_siblings
from bioblind._evaluation.scoring.predictions import read_predictions
from bioblind._evaluation.scoring.questions import (
    ONCE_PER_PROMPT,
    PROMPT_HASH,
    for_each_question,
    provenance,
    question_task,
    questions_to_ask,
    tool_schema,
)
from bioblind._io.text import read_text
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
    output_tokens: int
    """A rough estimate, from the reasoning effort and `max_tokens`."""
    detectable_gap: float | None
    """The least lead of the true name over a look-alike's that would be found four times in five, if any can be."""
    lookalikes: int
    """How many names would be held against a look-alike's."""
    sibling_pairs: int
    can_rule_out: bool
    """Whether these configs can give the verdict `not_found`."""


def run(
    release: PathArgument,
    models: Models,
    out: PathArgument = "bioblind-run",
    *,
    split: str | None = None,
    configs: Sequence[str] | None = None,
    items: int | None = None,
    likelihood: bool = False,
    tool: bool = False,
    calculator: bool = False,
    repeats: int = 1,
    temperature: float | None = None,
    reasoning_effort: Effort | None = None,
    system: PathArgument | None = None,
    max_tokens: int | None = None,
    max_connections: int | None = None,
    base_url: str | None = None,
    model_args: Mapping[str, Any] | None = None,
    board: PathArgument | None = None,
    fresh: bool = False,
    dry_run: bool = False,
) -> Comparison | RunPlan:
    """Ask each model the distinct prompts that the logs lack, and compare the models.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        models: Each is PROVIDER/MODEL, as Inspect names it, or a function from a prompt to the reply. A function may
            have changed unseen, so it resumes only under a name: {NAME: function}.
        out: The folder for the logs and the comparison. If it holds another dataset's, they go into OUT/DATASET.
        split: By default, the one that the card recommends.
        configs: By default `main`, `counterfactual` and the steps of the name test.
        items: Ask only a balanced sample of this size.
        likelihood: Rank the labels with a local model, and generate nothing.
        tool: Force the reply through the dataset's tool.
        calculator: Offer a tool for arithmetic. The model is then named MODEL+calculator.
        repeats: How often to ask each question.
        temperature: From 0 to 2. By default 0, and 1 for Gemini 3 and later, as its maker advises.
        reasoning_effort: For models that think. By default the provider's own.
        system: A file with a system message.
        max_tokens: The longest reply, thinking included. By default the provider's limit, or up to 16,384 where
            Inspect would set 2,048.
        max_connections: The most requests at once.
        base_url: The endpoint, as for openai-api/NAME/MODEL.
        model_args: For the provider's client.
        board: A leaderboard to add the rows to.
        fresh: Ask every prompt again. These models' earlier logs move to the folder `replaced`.
        dry_run: Ask and write nothing, and give a `RunPlan`.
    """
    if repeats < 1:
        raise InputError(f"Expected at least 1 repeat, found {repeats}.")
    settings = Settings(
        likelihood=likelihood,
        tool=tool,
        calculator=calculator,
        temperature=temperature,
        reasoning_effort=reasoning_effort,
        system=None if system is None else _system_message(Path(system)),
        max_tokens=max_tokens,
        model_args=model_args or {},
        base_url=base_url,
        max_connections=max_connections,
    )
    check_destinations(out, board)
    opened = open_release(release)
    reply = question_task(opened).reply
    if tool:
        tool_schema(opened)
    split = split or opened.manifest.recommended_split
    chosen = list(dict.fromkeys(configs or _default_configs(opened.manifest, repeats)))
    questions = questions_to_ask(opened, chosen, split, items)
    prompts = questions.unique(PROMPT_HASH, keep="first", maintain_order=True)
    backends = make_backends(models, settings, opened, split)
    home = results_folder(Path(out), opened)
    folders = {backend: _log_folders(backend, opened.manifest, repeats, Path(out), home) for backend in backends}
    if dry_run:
        remaining = [
            prompts if fresh else _unanswered(prompts, backend, folder, recover=False)
            for backend in backends
            for folder in folders[backend]
        ]
        return _plan(opened, split, chosen, questions, pl.concat(remaining), settings)

    recorded = {**provenance(opened, chosen, split), "items": items, ONCE_PER_PROMPT: True}
    _ask_all(folders, prompts, recorded, Path(out), fresh=fresh)
    read = read_predictions(list(chain.from_iterable(folders.values())), reply)
    _require_same_served(read.runs)
    read = replace(read, rows=for_each_question(read.rows, questions, keep_others=False))
    return compare_read(opened, read, split, items, out, board)


def _system_message(file: Path) -> str:
    if not (message := read_text(file).strip()):
        raise InputError(f"{file}: expected a system message, found an empty file.")
    return message


def _default_configs(manifest: Manifest, repeats: int) -> list[str]:
    for_repeats = MEASURES[manifest.task.measure].repeated if repeats > 1 else []
    return [*manifest.default_configs, *(name for name in for_repeats if name in manifest.configs)]


def _log_folders(backend: Backend, manifest: Manifest, repeats: int, out: Path, home: Path) -> list[Path]:
    """Name a folder of logs for each repeat, under these settings. All versions of a dataset share it."""
    name = file_name_for(backend.name, manifest.dataset, backend.fingerprint)
    names = [name, *(f"{name}-repeat-{repeat}" for repeat in range(2, repeats + 1))]
    # A run that was cut short may have begun in `out`, before another dataset's results came to stand there.
    logs = out / "logs" if (out / "logs" / name).exists() else home / "logs"
    return [logs / name for name in names]


def _set_aside(first_repeat: Path) -> None:
    """Move a model's logs, with those of all its repeats, to where they are kept and no longer read."""
    replaced = first_repeat.parent.with_name("replaced")
    target = next(folder for number in count(1) if not (folder := replaced / f"{first_repeat.name}-{number}").exists())
    for folder in list(first_repeat.parent.glob(f"{first_repeat.name}*")):
        target.mkdir(parents=True, exist_ok=True)
        folder.rename(target / folder.name)


def _require_same_served(runs: Sequence[Mapping[str, Any]]) -> None:
    """Refuse to score as one model the replies from before and after its server changed models."""
    for earlier, later in combinations((run for run in runs if run.get(SERVED)), 2):
        if earlier["model"] == later["model"] and set(earlier[SERVED]).isdisjoint(later[SERVED]):
            raise InputError(
                f"{later['model']} was served by {listing(earlier[SERVED])} on {earlier['date']}, and by "
                f"{listing(later[SERVED])} on {later['date']}. One score for both would mean nothing. Add --fresh."
            )


def _ask_all(
    folders: Mapping[Backend, Sequence[Path]],
    questions: pl.DataFrame,
    recorded: Mapping[str, object],
    out: Path,
    *,
    fresh: bool,
) -> None:
    """Ask each model its unanswered questions. One model's failure does not keep the others waiting."""
    failures = []
    try:
        lock = FileLock(out / "logs" / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another run is writing into {out}. Wait for it to end, or choose another --out.") from error
    with lock:
        if fresh:
            for first_repeat, *_ in folders.values():
                _set_aside(first_repeat)
        for backend, repeats in folders.items():
            try:
                _ask(backend, repeats, questions, recorded)
            except InputError as error:
                failures.append(str(error))
            except KeyboardInterrupt:
                advice = " without --fresh" if fresh else ""
                log.warning("The replies so far are kept in %s. To resume, run the command again%s.", out, advice)
                raise
    if failures:
        raise InputError(f"{' '.join(failures)} The replies so far are kept in {out}.")


def _ask(backend: Backend, folders: Sequence[Path], questions: pl.DataFrame, recorded: Mapping[str, object]) -> None:
    for repeat, folder in enumerate(folders, start=1):
        remaining = _unanswered(questions, backend, folder, recover=True)
        title = f"{backend.name}, repeat {repeat}" if len(folders) > 1 else backend.name
        log.info("%s: %s of %s distinct prompts to ask", title, f"{remaining.height:,}", f"{questions.height:,}")
        if remaining.height:
            backend.ask(remaining, {**recorded, REPEAT: repeat}, folder)


def _unanswered(questions: pl.DataFrame, backend: Backend, folder: Path, *, recover: bool) -> pl.DataFrame:
    if not folder.is_dir():
        return questions
    return questions.filter(~pl.col(PROMPT_HASH).is_in(list(backend.answered_in(folder, recover=recover))))


def _plan(
    release: Release,
    split: str,
    configs: list[str],
    questions: pl.DataFrame,
    requests: pl.DataFrame,
    settings: Settings,
) -> RunPlan:
    task, steps = release.manifest.task, release.manifest.step_configs
    key = with_names(release.rows(ANSWERS, split), task).join(questions, on="item_id", how="semi")
    is_named = steps.get("own_name") in configs
    has_siblings = is_named and "lookalike" in steps
    has_both_ends = is_named and steps.get("no_name") in (None, *configs)
    with_lookalike = questions.filter(config=steps.get("lookalike", "") if is_named else "")
    lookalikes = key.join(with_lookalike, on="item_id", how="semi")[NAME].n_unique()
    characters = int(requests["prompt"].str.len_chars().cast(pl.Int64).sum())
    characters += requests.height * len(settings.system or "")
    return RunPlan(
        split=split,
        configs=configs,
        items=key.height,
        requests=requests.height,
        input_tokens=math.ceil(characters / _CHARACTERS_PER_TOKEN),
        output_tokens=requests.height * settings.output_tokens,
        detectable_gap=_detectable_gap(lookalikes),
        lookalikes=lookalikes,
        sibling_pairs=disjoint_siblings(key, len(task.masks)).height // 2 if has_siblings else 0,
        can_rule_out=has_both_ends and key[NAME].n_unique() >= FEWEST_NAMES,
    )


def _detectable_gap(lookalikes: int) -> float | None:
    """Estimate it for a model that is right half of the time, independently from prompt to prompt."""
    return _STANDARD_ERRORS_TO_DETECT * math.sqrt(2 * 0.25 / lookalikes) if lookalikes >= FEWEST_NAMES else None
