"""In one sentence, what a gap can and cannot detect."""

from bioblind._release.manifest import Manifest
from bioblind.qc.report.records import Blinding

_LEAST_FALL = 0.1


def what_the_gap_detects(found: Blinding, crowd: int | None) -> str:
    if found.readers is None:
        return (
            f"Retrieval over the source still finds the gene for {found.retrieval:.1%} of items, so this gap shows "
            "what the name adds, but cannot rule out that a model recognises the gene."
        )
    readers = found.readers
    if crowd:
        return (
            f"At least {crowd} genes share each prompt and no reader can score above {readers.best_possible:.1%}, "
            f"against a memoriser's {readers.memoriser_named:.1%} on {found.named}, so this gap can detect recall of "
            "the gene, but not where a model learned it."
        )
    if readers.memoriser_named - readers.memoriser < _LEAST_FALL:
        return (
            f"A reader that has memorised every row still scores {readers.memoriser:.1%}, so this gap cannot detect "
            "recall, only whether the gene's name sways a model."
        )
    return (
        f"A memoriser falls from {readers.memoriser_named:.1%} to {readers.memoriser:.1%}, but the best possible "
        f"reader scores {readers.best_possible:.1%} and more than the name changes, so this gap can hint at recall, "
        "but can neither prove it nor rule it out."
    )


def how_to_test_recall(manifest: Manifest) -> str:
    test = manifest.recall_test
    if manifest.rules == 1:
        return (
            "This release was made by rules 1, under which full names stay, and it has no test of recall. "
            "Build it again to get one."
        )
    if test is None:
        return "This release has no test of recall."
    if test.blinded is None:
        return f"Free text has no coarse pair, so the test of recall is {test.named} against its baseline."
    return f"The test of recall is {test.named} against {test.blinded}."
