"""Task files for lm-evaluation-harness, which rank the labels by their likelihood."""

import glob
import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bioblind._dataset import TEST
from bioblind._evaluation.harnesses.likelihood import opening_of_reply
from bioblind._evaluation.scoring.logs import PROVENANCE
from bioblind._evaluation.scoring.questions import keyed_questions, provenance, question_task
from bioblind._io.writing import staged_files, write_frame, write_text
from bioblind._release.folder import require_outside_a_release
from bioblind._release.hub.opening import open_release
from bioblind._snapshots.pinning import PathArgument


@dataclass(frozen=True, kw_only=True)
class LmEvalTasks:
    path: Path
    tasks: list[str]
    for_the_verdict: list[str]
    """Those of the name test."""


def lm_eval_tasks(release: PathArgument, out: PathArgument, *, split: str = TEST) -> LmEvalTasks:
    """Write a task for lm-evaluation-harness for each config, with its questions joined to the key.

    The harness needs nothing of bioblind to run them. They hold the labels, so do not publish them.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        out: The folder for the task files.
        split: The split to ask.
    """
    require_outside_a_release(Path(out))
    opened = open_release(release)
    labels, reply, tasks = question_task(opened).labels, opened.manifest.task.reply, {}
    with staged_files(Path(out)) as folder:
        for config in opened.manifest.question_configs:
            task = f"bioblind_{opened.manifest.dataset.replace('-', '_')}_{config}"
            recorded = provenance(opened, [config], split)
            questions = keyed_questions(opened, config, split).select(
                "id",
                pl.col("prompt") + "\n\n",  # the harness puts nothing between the prompt and the reply's start
                pl.lit(recorded).alias(PROVENANCE),
                labels=pl.lit(list(labels)),
                choices=pl.lit([f'{label}"' for label in labels]),
                target=pl.col("label").replace_strict({label: at for at, label in enumerate(labels)}),
            )
            # `datasets` caches by file name, so other rows get another name.
            data = f"{task}-{opened.table(config, split).digest[:8]}-{opened.manifest.digest[:8]}.parquet"
            write_frame(questions, folder / data)
            settings = {
                "task": task,
                "dataset_path": "parquet",
                "dataset_kwargs": {"data_files": {TEST: glob.escape(str(Path(out, data).resolve()))}},
                "test_split": TEST,
                "output_type": "multiple_choice",
                "doc_to_text": "prompt",
                "gen_prefix": opening_of_reply(reply.answer),
                "doc_to_choice": "choices",
                "doc_to_target": "target",
                "target_delimiter": "",
                "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
                "metadata": {"version": opened.manifest.version, PROVENANCE: recorded},
            }
            write_text(
                json.dumps(settings, indent=2, ensure_ascii=False) + "\n", folder / f"{task}.yaml"
            )  # JSON is YAML
            tasks[config] = task
    steps = opened.manifest.step_configs.values()
    return LmEvalTasks(path=Path(out), tasks=list(tasks.values()), for_the_verdict=[tasks[name] for name in steps])
