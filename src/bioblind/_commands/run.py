"""From a release to a comparison of models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, count
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from bioblind._commands.compare import Comparison, check_destinations, compare_read, file_name_for
from bioblind._commands.score import results_folder
from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._evaluation.comparing.scorecard import Card, make_card
from bioblind._evaluation.harnesses.backends import Backend, Models, make_backends
from bioblind._evaluation.harnesses.planning import RunPlan, Scope, choose_scope, make_plan
from bioblind._evaluation.harnesses.settings import Effort, Settings
from bioblind._evaluation.scoring.cutoffs import Cutoff, CutoffArgument, cutoffs_of
from bioblind._evaluation.scoring.logs import REPEAT, SERVED
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.predictions import read_predictions
from bioblind._evaluation.scoring.questions import (
    ONCE_PER_PROMPT,
    PROMPT_HASH,
    for_each_question,
    provenance,
    question_task,
    tool_schema,
)
from bioblind._evaluation.scoring.scores import Choices
from bioblind._io.text import read_text
from bioblind._io.writing import staged_files
from bioblind._release.holdout import open_holdout
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, safe_name


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """What `run` gives for several releases."""

    datasets: dict[str, Comparison]
    scorecard: Card
    """Its `table`, the `notes` on that, and for each model one of the `paragraphs` for a paper."""
    page: Path

    def __repr__(self) -> str:
        return "\n\n".join(self.scorecard.paragraphs.values())


@dataclass(frozen=True)
class _Job:
    """The work on one release."""

    scope: Scope
    cutoffs: Mapping[str, Cutoff | None]
    home: Path
    folders: Mapping[Backend, Sequence[Path]]

    @property
    def prompts(self) -> pl.DataFrame:
        return self.scope.questions.unique(PROMPT_HASH, keep="first", maintain_order=True)


def run(
    release: PathArgument | Sequence[PathArgument],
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
    cutoff: CutoffArgument = None,
    holdout: PathArgument | Sequence[PathArgument] | None = None,
    fresh: bool = False,
    dry_run: bool = False,
) -> Comparison | Scorecard | RunPlan:
    """Ask each model the distinct prompts that the logs lack, and compare the models.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub. Several give a `Scorecard`.
        models: Each is PROVIDER/MODEL, as Inspect names it, or a function from a prompt to the reply. A function may
            have changed unseen, so it resumes only under a name: {NAME: function}.
        out: The folder for the logs and the comparison. If it holds another dataset's, they go into OUT/DATASET.
        split: Ask all of this split, and no other. By default, the items of the clean score, and then as much of the
            recommended split as 3,000 requests allow.
        configs: By default `main`, `counterfactual` and the steps of the name test.
        items: Ask only a balanced sample of this size, from each split.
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
        cutoff: The training cutoff, such as "2025-06", or one for each model by its name. By default, the one that
            Inspect lists for that very model.
        holdout: Each release's held-out part, to test for training on the published one.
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
    opened = _open_all(release, tool=tool)
    held_out = _match_holdouts(holdout, opened)
    jobs = {}
    for name, each in opened.items():
        backends = make_backends(models, settings, each, split or each.manifest.recommended_split)
        cutoffs = cutoffs_of([backend.name for backend in backends], cutoff, is_needed=bool(each.manifest.clean_split))
        chosen = list(dict.fromkeys(configs or _default_configs(each.manifest, repeats)))
        scope = choose_scope(each, held_out.get(name), chosen, split, items, list(cutoffs.values()))
        home = results_folder(Path(out), each) if len(opened) == 1 else Path(out, safe_name(name))
        folders = {backend: _log_folders(backend, each.manifest, repeats, Path(out), home) for backend in backends}
        jobs[name] = _Job(scope, cutoffs, home, folders)
    if dry_run:
        return _summed({name: _plan(job, settings, fresh=fresh) for name, job in jobs.items()})

    comparisons = {name: _carry_out(job, Path(out), cutoff, board, fresh=fresh) for name, job in jobs.items()}
    return _scorecard(comparisons, Path(out)) if len(opened) > 1 else next(iter(comparisons.values()))


def _listed(given: PathArgument | Sequence[PathArgument] | None) -> Sequence[PathArgument]:
    return [given] if isinstance(given, str | PathLike) else given or []


def _open_all(releases: PathArgument | Sequence[PathArgument], *, tool: bool) -> dict[str, Release]:
    """Open every release before any is asked, so that no money is spent on a run that must fail."""
    opened: dict[str, Release] = {}
    for release in map(open_release, _listed(releases)):
        question_task(release)
        if tool:
            tool_schema(release)
        if opened.setdefault(release.manifest.dataset, release) is not release:
            raise InputError(f"Two releases are of {release.manifest.dataset}. A held-out part goes after --holdout.")
    if not opened:
        raise InputError("Expected at least one release.")
    return opened


def _match_holdouts(
    holdouts: PathArgument | Sequence[PathArgument] | None, releases: Mapping[str, Release]
) -> dict[str, Release | None]:
    datasets = {open_release(name).manifest.dataset: name for name in _listed(holdouts)}
    if unmatched := datasets.keys() - releases.keys():
        raise InputError(f"--holdout gives a part of {listing(unmatched)}, expected one of {listing(releases)}.")
    return {dataset: open_holdout(name, releases[dataset]) for dataset, name in datasets.items()}


def _plan(job: _Job, settings: Settings, *, fresh: bool) -> RunPlan:
    remaining = [
        job.prompts if fresh else _unanswered(job.prompts, backend, folder, recover=False)
        for backend, folders in job.folders.items()
        for folder in folders
    ]
    return make_plan(job.scope, pl.concat(remaining), settings, list(job.cutoffs.values()))


def _summed(plans: dict[str, RunPlan]) -> RunPlan:
    first, *others = plans.values()
    if not others:
        return first
    return replace(
        first,
        requests=sum(plan.requests for plan in plans.values()),
        input_tokens=sum(plan.input_tokens for plan in plans.values()),
        output_tokens=sum(plan.output_tokens for plan in plans.values()),
        datasets=plans,
    )


def _carry_out(job: _Job, out: Path, cutoff: CutoffArgument, board: PathArgument | None, *, fresh: bool) -> Comparison:
    scope = job.scope
    recorded = {**provenance(scope.release, scope.configs, scope.split), "items": scope.items, ONCE_PER_PROMPT: True}
    _ask_all(job.folders, job.prompts, recorded, out, fresh=fresh)
    read = read_predictions(list(chain.from_iterable(job.folders.values())), scope.release.manifest.task.reply)
    _require_same_served(read.runs)
    read = replace(read, rows=for_each_question(read.rows, scope.questions, keep_others=False))
    choices = Choices(split=scope.split, items=scope.items, cutoff=cutoff)
    return compare_read(scope.release, read, choices, scope.holdout, job.home, board)


def _scorecard(comparisons: dict[str, Comparison], out: Path) -> Scorecard:
    card = make_card([scores for comparison in comparisons.values() for scores in comparison.models.values()])
    with staged_files(out) as folder:
        card.write(folder, {name: f"{safe_name(name)}/comparison.html" for name in comparisons})
    return Scorecard(datasets=comparisons, scorecard=card, page=out / "scorecard.html")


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
