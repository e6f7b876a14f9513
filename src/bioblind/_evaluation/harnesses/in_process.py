"""Asking a model that runs in this process, and logging each reply as it comes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError
from bioblind._core.progress import log
from bioblind._evaluation.scoring.logs import OWN_LOG, read_own_log
from bioblind._evaluation.scoring.questions import PROMPT_HASH
from bioblind._io.writing import staged_files, write_text

ModelFunction = Callable[[str], str | Mapping[str, object]]
"""Takes a prompt, and gives the reply as text or as its JSON object."""

_REPORTS = 20


def answered_in_logs(folder: Path) -> set[str]:
    logs = (read_own_log(path)[0] for path in folder.glob(f"*{OWN_LOG}"))
    return {prompt for rows in logs for prompt in rows.get_column(PROMPT_HASH, default=pl.Series())}


def write_log(
    questions: pl.DataFrame, replies: Iterable[Mapping[str, object]], about: Mapping[str, object], folder: Path
) -> None:
    """Start a log in `folder`, and add each question's reply to it."""
    name = f"{len(list(folder.glob('*'))) + 1:04}{OWN_LOG}"
    with staged_files(folder) as staged:
        write_text(json.dumps({**about, "date": datetime.now(UTC).date().isoformat()}) + "\n", staged / name)
    asked = questions.select("id", PROMPT_HASH).iter_rows(named=True)
    with (folder / name).open("a", encoding="utf-8") as own_log:
        for done, (question, reply) in enumerate(zip(asked, replies, strict=True), start=1):
            print(json.dumps({**question, **reply}, default=str), file=own_log, flush=True)
            report_progress(str(about["model"]), done, questions.height)


def report_progress(model: str, done: int, total: int) -> None:
    if done % max(1, total // _REPORTS) == 0 or done == total:
        log.info("%s: %s of %s replies", model, f"{done:,}", f"{total:,}")


def replies_of_function(name: str, function: ModelFunction, prompts: Iterable[str]) -> Iterator[dict[str, object]]:
    for prompt in prompts:
        reply = function(prompt)
        if not isinstance(reply, str) and not (isinstance(reply, Mapping) and {"role", "choices"}.isdisjoint(reply)):
            raise InputError(f"{name} must return the reply's text, but returned {reply!r:.80}.")
        yield {"response": reply}
