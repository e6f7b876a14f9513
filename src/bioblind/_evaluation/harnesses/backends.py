"""The three ways to ask a model: through Inspect, by likelihood, and as a Python function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol
from uuid import uuid4

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._dataset import ANSWERS
from bioblind._evaluation.harnesses.in_process import (
    ModelFunction,
    answered_in_logs,
    replies_of_function,
    write_log,
)
from bioblind._evaluation.harnesses.likelihood import likelihoods_of
from bioblind._evaluation.harnesses.settings import Settings
from bioblind._evaluation.scoring.calculator import arm_name
from bioblind._release.reader import Release

Models = str | ModelFunction | Sequence[str | ModelFunction] | Mapping[str, ModelFunction]


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """All else that can change a reply. Replies are reused only under the same name and fingerprint."""

    def answered_in(self, folder: Path, *, recover: bool) -> set[str]:
        """Collect the hashes of the prompts that have replies. `recover` first mends the log of a killed run."""

    def ask(self, questions: pl.DataFrame, recorded: Mapping[str, object], folder: Path) -> None:
        """Add a log of the replies to `folder`."""


def make_backends(models: Models, settings: Settings, release: Release, split: str) -> list[Backend]:
    if isinstance(models, Mapping):
        backends: list[Backend] = [_Function(name, "named", function) for name, function in models.items()]
    else:
        listed = [models] if isinstance(models, str) or callable(models) else models
        backends = [_make_backend(model, settings, release, split) for model in dict.fromkeys(listed)]
    names = [backend.name for backend in backends]
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"Expected models with names of their own, found {listing(names) or 'none'}. "
            "Functions can be named with a dictionary."
        )
    for backend in backends:
        unusable = [] if isinstance(backend, _ThroughInspect) else settings.flags_for_inspect
        unusable += ["--likelihood"] if settings.likelihood and isinstance(backend, _Function) else []
        if unusable:
            raise InputError(f"{listing(unusable)} would have no effect on {backend.name}. Leave that out.")
    return backends


def _make_backend(model: str | ModelFunction, settings: Settings, release: Release, split: str) -> Backend:
    if callable(model):
        return _Function(getattr(model, "__name__", type(model).__name__), uuid4().hex, model)
    if not isinstance(model, str) or "/" not in model:
        raise InputError(f"Expected models as PROVIDER/MODEL, such as openai/gpt-6-luna, found {model}.")
    if not settings.likelihood:
        return _ThroughInspect(model, settings.for_model(model), release)
    task = release.manifest.task
    if task.reply.required:
        raise InputError(f"{task.title} asks for more than a label, so --likelihood cannot answer it.")
    # Once the prior is corrected, a label that no item has would get its share of the answers.
    in_split = set(release.rows(ANSWERS, split, ["label"])["label"])
    return _ByLikelihood(model, settings, task.reply.answer, [label for label in task.labels if label in in_split])


@dataclass(frozen=True, eq=False)
class _ThroughInspect:
    model: str
    settings: Settings
    release: Release

    @property
    def name(self) -> str:
        return arm_name(self.model, calculator=self.settings.calculator)

    @property
    def fingerprint(self) -> str:
        return self.settings.fingerprint(self.model)

    def answered_in(self, folder: Path, *, recover: bool) -> set[str]:
        _require_inspect()
        from bioblind._evaluation.harnesses.inspect_backend import answered_in

        return answered_in(folder, self.settings, recover=recover)

    def ask(self, questions: pl.DataFrame, recorded: Mapping[str, object], folder: Path) -> None:
        _require_inspect()
        from bioblind._evaluation.harnesses.inspect_backend import ask

        ask(self.model, self.settings, self.release, questions, {**recorded, **self.settings.recorded}, folder)


def _require_inspect() -> None:
    if find_spec("inspect_ai") is None:
        raise InputError(
            "Running models needs Inspect. Install bioblind with its extra, as in: pip install '.[inspect]'"
        )


@dataclass(frozen=True, eq=False)
class _ByLikelihood:
    model: str
    settings: Settings
    answer_key: str
    labels: Sequence[str]

    @property
    def name(self) -> str:
        return f"{self.model}+likelihood"

    @property
    def fingerprint(self) -> str:
        return f"{self.settings.fingerprint(self.model)} {self.labels}"

    def answered_in(self, folder: Path, *, recover: bool) -> set[str]:
        return answered_in_logs(folder)

    def ask(self, questions: pl.DataFrame, recorded: Mapping[str, object], folder: Path) -> None:
        prompts = questions["prompt"].to_list()
        replies = likelihoods_of(self.model, self.settings.model_args, prompts, self.answer_key, self.labels)
        write_log(questions, replies, {"harness": "lm-eval", "model": self.name, **recorded}, folder)


@dataclass(frozen=True, eq=False)
class _Function:
    name: str
    fingerprint: str
    function: ModelFunction

    def answered_in(self, folder: Path, *, recover: bool) -> set[str]:
        return answered_in_logs(folder)

    def ask(self, questions: pl.DataFrame, recorded: Mapping[str, object], folder: Path) -> None:
        replies = replies_of_function(self.name, self.function, questions["prompt"])
        write_log(questions, replies, {"harness": "function", "model": self.name, **recorded}, folder)
