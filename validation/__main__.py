"""Give models whose knowledge we know to the ordinary `score`. Exits 1 if a verdict is not what it must be.

`answers` scores a large language model's kept answers, and draws the name test's figure. `honest` runs readers that
never see the item in question. `memorised` has stored the entries of `main`. `trained` fine-tunes a model on a known
share of the items. `dated` takes the clean score of readers who know only an earlier release. `holdout` measures the
held-out test's false alarms and power.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import polars as pl

import bioblind
from bioblind._evaluation.scoring.charts import steps_file
from bioblind._snapshots.pinning import read_snapshot
from validation.releases import SOURCES, build

TITLES = {"genage": "GenAge genes", "clinvar": "ClinVar variants"}
RUNS_OF_EACH_READER = 30
MOST_FALSELY_FOUND = 0.05
ALLOWED = {0: {"not_found", "inconclusive"}, 0.25: {"found", "inconclusive"}, 0.5: {"found"}, 1: {"found"}}
"""The verdicts that a model may get, by the share of the items that it was trained on."""
CUTOFFS = {"clinvar-dated": "2015-10", "go": "2022-08"}
"""The month before each snapshot's earliest date."""
KINDS = {"genage-divided": "organism", "clingen-divided": "panel"}
"""A column that divides each release's items into a few broad kinds."""


def answers(releases: dict[str, Path], arguments: argparse.Namespace) -> bool:
    kept = Path(__file__).with_name("answers")
    pairs = releases["clingen"]
    recalls = {name: bioblind.score(releases[name], kept / f"{name}.model-labelled.csv").recall for name in TITLES}
    for recall in recalls.values():
        print(recall["reason"], recall["steps"], recall["siblings"], sep="\n  ")
    print(bioblind.score(pairs, kept / "clingen.model-labelled.csv").clean["reason"])
    steps = {TITLES[name]: recall["steps"] for name, recall in recalls.items() if recall["steps"]}
    (arguments.out / "name-test.svg").write_bytes(steps_file(steps, "svg"))
    return len(steps) == len(TITLES)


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
    folder = _folder_of_answers(release, arguments)
    for form in FORMS:
        for share, allowed in ALLOWED.items():
            predictions = folder / f"{form}-{share:.0%}.csv"
            if not predictions.exists():
                snapshot = arguments.snapshots / SOURCES["genage"].snapshot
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


def dated(releases: dict[str, Path], arguments: argparse.Namespace) -> bool:
    """Check the simulated readers. The trained model is only reported, and is not trained again."""
    from validation import dated

    checks = (dated.memory_scores_at_chance, dated.lookup_outranks_memory)
    passed = [check(release, CUTOFFS[name]) for name, release in releases.items() for check in checks]
    release, cutoff = releases["clinvar-dated"], CUTOFFS["clinvar-dated"]
    passed.append(dated.consequence_scores_at_chance(release, cutoff))
    predictions = _folder_of_answers(release, arguments) / "earlier.csv"
    if not predictions.exists():
        dated.answers_of_trained_on_earlier(release, arguments.model).write_csv(predictions)
    dated.clean_score(release, predictions, cutoff, "a model that was trained on the earlier labels")
    return all(passed)


def holdout(releases: dict[str, Path], arguments: argparse.Namespace) -> bool:
    """Check the false alarms. The power and the generative model are only reported."""
    from validation.holdout import Divided, false_alarms_are_rare, print_generative, print_power

    passed = []
    for name, release in releases.items():
        divided = Divided.open(release)
        passed.append(false_alarms_are_rare(divided, KINDS[name]))
        print_power(divided)
        print_generative(divided, arguments.out)
    return all(passed)


def _folder_of_answers(release: Path, arguments: argparse.Namespace) -> Path:
    """Make the folder for the answers of the encoder, once it is trained on this release."""
    folder = arguments.out / f"{Path(arguments.model).name}-{bioblind.verify(release).digest[:8]}"
    folder.mkdir(exist_ok=True)
    return folder


PARTS = {
    "answers": (answers, [*TITLES, "clingen"]),
    "honest": (honest, list(TITLES)),
    "memorised": (memorised, list(TITLES)),
    "trained": (trained, ["genage"]),
    "dated": (dated, list(CUTOFFS)),
    "holdout": (holdout, list(KINDS)),
}
"""Each part, and the releases that it needs."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. By default all.")
    parser.add_argument("--snapshots", type=Path, required=True, help="The folder of the real snapshots.")
    parser.add_argument("--model", required=True, help="An encoder's name on the Hugging Face Hub, or its folder.")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"Expected any of {', '.join(PARTS)}, found {', '.join(unknown)}.")
    built = cache(partial(build, snapshots=arguments.snapshots, out=arguments.out))
    passed = []
    for name in arguments.parts or PARTS:
        part, needed = PARTS[name]
        start = time.monotonic()
        passed.append(part({release: built(release) for release in needed}, arguments))
        print(f"{name} {'passed' if passed[-1] else 'FAILED'} in {time.monotonic() - start:.0f} s.", flush=True)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
