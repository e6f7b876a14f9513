"""Paired differences between models, and the ranks that they allow."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypedDict

from bioblind._evaluation.scoring.figure import configs_of
from bioblind._evaluation.scoring.gaps import difference, paired
from bioblind._evaluation.scoring.scoring import ScoredModel, Scores


class ModelDifference(TypedDict):
    a: str
    b: str
    config: str
    n: int
    gap: float
    """The accuracy of `a` minus that of `b`, on the items that both answered."""
    ci95: list[float]


class Rank(TypedDict):
    rank: int
    ci95: list[int]


def differences_between(models: Mapping[str, ScoredModel]) -> list[ModelDifference]:
    differences = []
    for config in configs_of([model.scores for model in models.values()]):
        replies = {name: model.replies.filter(config=config) for name, model in models.items()}
        for a, b in combinations(replies, 2):
            if found := difference(paired(replies[a], replies[b])):
                differences.append(
                    ModelDifference(a=a, b=b, config=config, n=found["n"], gap=found["gap"], ci95=found["ci95"])
                )
    return differences


def ranks_in(config: str, models: Sequence[Scores], differences: Sequence[ModelDifference]) -> dict[str, Rank]:
    """A rank's interval leaves room above for the clearly better models, and below for the clearly worse."""
    accuracies = {scores.model: scores.configs[config]["accuracy"] for scores in models if config in scores.configs}
    own = [found for found in differences if found["config"] == config]
    wins = [(found["a"], found["b"]) for found in own if found["ci95"][0] > 0]
    wins += [(found["b"], found["a"]) for found in own if found["ci95"][1] < 0]
    return ranked(accuracies, wins)


def ranked(values: Mapping[str, float], clear_wins: Sequence[tuple[str, str]]) -> dict[str, Rank]:
    """Each win is a winner and a loser. Equal values share the better rank."""
    ranks = {}
    for name, value in values.items():
        rank = 1 + sum(other > value for other in values.values())
        best = 1 + sum(loser == name for _, loser in clear_wins)
        worst = len(values) - sum(winner == name for winner, _ in clear_wins)
        ranks[name] = Rank(rank=rank, ci95=[min(best, rank), max(worst, rank)])
    return ranks


def rank_text(rank: Rank | None) -> str:
    if rank is None:
        return "-"
    best, worst = rank["ci95"]
    return str(best) if best == worst else f"{rank['rank']} ({best} to {worst})"
