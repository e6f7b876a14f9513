"""Give models whose knowledge we know to the ordinary `score`. Exits 1 if a verdict is not what it must be.

`answers` scores a large language model's kept answers, and draws the README's figure. `honest` runs readers that never
see the item in question. `memorised` has stored the entries of `main`. `trained` fine-tunes a model on a known
share of the items.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

import bioblind
from bioblind._evaluation.scoring.charts import steps_file
from bioblind._snapshots.pinning import read_snapshot

SNAPSHOTS = {"genage": "genage-lookalikes.toml", "clinvar": "clinvar-2021.toml"}
TITLES = {"genage": "GenAge genes", "clinvar": "ClinVar variants"}
RUNS_OF_EACH_READER = 30
MOST_FALSELY_FOUND = 0.05
ALLOWED = {0: {"not_found", "inconclusive"}, 0.25: {"found", "inconclusive"}, 0.5: {"found"}, 1: {"found"}}
"""The verdicts that a model may get, by the share of the items that it was trained on."""


def answers(releases: dict[str, Path], arguments: argparse.Namespace) -> bool:
    kept = Path(__file__).with_name("answers")
    recalls = {
        name: bioblind.score(release, kept / f"{name}.model-labelled.csv").recall for name, release in releases.items()
    }
    for recall in recalls.values():
        print(recall["reason"], recall["steps"], recall["siblings"], sep="\n  ")
    steps = {TITLES[name]: recall["steps"] for name, recall in recalls.items() if recall["steps"]}
    (arguments.out / "name-test.svg").write_bytes(steps_file(steps, "svg"))
    return len(steps) == len(releases)


def verdicts_of(reader: Callable[[int], pl.DataFrame], release: Path, title: str) -> Counter[str]:
    """Score a reader under each seed, and print its verdicts and its mean gains."""
    recalls = [bioblind.score(release, reader(seed)).recall for seed in range(RUNS_OF_EACH_READER)]
    verdicts = Counter[str](recall["verdict"] for recall in recalls)
    gaps = [(recall["gap"] or 0, recall["lookalike"]["gap"] or 0) for recall in recalls]
    overall, close = (100 * sum(column) / len(gaps) for column in zip(*gaps, strict=True))
    print(f"{title}: {dict(verdicts)}. Over no name {overall:.1f}, over look-alikes {close:.1f}", flush=True)
    print(f"  {recalls[0]['reason']}")
    return verdicts


def honest(releases: dict[str, Path], arguments: argparse.Namespace) -> bool:
    from validation.readers import reader_of_go_terms, readers_of

    verdicts = Counter[str]()
    for dataset, release in releases.items():
        for name, reader in readers_of(dataset, release, arguments.model).items():
            verdicts += verdicts_of(reader, release, f"{dataset}, {name}")
    print(f"{verdicts['found']} of {verdicts.total()} runs of readers who know no single gene were found.")
    gene2go = read_snapshot(arguments.snapshots / "genage-bulk.toml").path("gene2go")
    verdicts_of(reader_of_go_terms(releases["genage"], gene2go), releases["genage"], "genage, each gene's GO terms")
    return verdicts["found"] <= MOST_FALSELY_FOUND * verdicts.total()


def memorised(releases: dict[str, Path], arguments: argparse.Namespace) -> bool:
    from validation.readers import memoriser_of_main

    verdicts = Counter[str]()
    for dataset, release in releases.items():
        verdicts += verdicts_of(partial(memoriser_of_main, release), release, f"{dataset}, a memoriser of main")
    return not verdicts["not_found"]


def trained(releases: dict[str, Path], arguments: argparse.Namespace) -> bool:
    """A model that has been trained is not trained again."""
    from validation.trained import FORMS, answers_of_trained

    release, as_expected = releases["genage"], True
    folder = arguments.out / f"{Path(arguments.model).name}-{bioblind.verify(release).digest[:8]}"
    folder.mkdir(exist_ok=True)
    for form in FORMS:
        for share, allowed in ALLOWED.items():
            predictions = folder / f"{form}-{share:.0%}.csv"
            if not predictions.exists():
                snapshot = arguments.snapshots / SNAPSHOTS["genage"]
                answers_of_trained(release, snapshot, arguments.model, form, share).write_csv(predictions)
            recall = bioblind.score(release, predictions).recall
            print(
                f"{form}, {share:.0%}: {recall['verdict']}",
                recall["gap"],
                recall["ci95"],
                recall["lookalike"],
                recall["siblings"],
                flush=True,
            )
            as_expected &= recall["verdict"] in allowed
    return as_expected


PARTS = {part.__name__: part for part in (answers, honest, memorised, trained)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. By default all.")
    parser.add_argument("--snapshots", type=Path, required=True, help="The folder of the real snapshots.")
    parser.add_argument("--model", required=True, help="An encoder's name on the Hugging Face Hub, or its folder.")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    releases = {
        name: bioblind.build(name, arguments.out / name, snapshot=arguments.snapshots / file).path
        for name, file in SNAPSHOTS.items()
    }
    passed = [PARTS[part](releases, arguments) for part in arguments.parts or PARTS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
