"""Choosing wrong options that look, on their own, exactly like right ones."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from bioblind._core.hashing import text_hash
from bioblind._sources.gene_ontology import Ontology

WRONG_OPTIONS = 3


@dataclass(frozen=True)
class Question:
    gene: str
    answer: str
    stratum: Hashable
    """Wrong options come from questions of the same stratum, and of the same aspect."""
    is_wrong: Callable[[str], bool]
    wrong: list[str] = field(default_factory=list)


def deal_wrong_options(questions: Sequence[Question], ontology: Ontology) -> None:
    """Fill each question's `wrong`. One that cannot be filled is left short.

    A stratum's right answers are shuffled and dealt out three times, and a card that does not fit is traded for
    another's. So each term is right in a quarter of its appearances. Drawing again instead of trading would not
    give that: a common term would be refused more often, and so be right more often where it stands.
    """
    strata: dict[Hashable, list[Question]] = defaultdict(list)
    of_aspect: dict[str, list[str]] = defaultdict(list)
    for question in sorted(questions, key=lambda question: text_hash("seat", question.gene)):
        aspect = ontology.terms[question.answer].aspect
        strata[aspect, question.stratum].append(question)
        of_aspect[aspect].append(question.answer)

    def fits(question: Question, term: str) -> bool:
        others, lineage = [question.answer, *question.wrong], ontology.lineage
        related = not lineage[term].isdisjoint(others) or any(term in lineage[other] for other in others)
        return not related and question.is_wrong(term)

    for seated in strata.values():
        for deal in range(WRONG_OPTIONS):
            cards = [q.answer for q in sorted(seated, key=lambda question: text_hash(f"deal {deal}", question.gene))]
            _trade(seated, cards, fits)
            for seat, (question, card) in enumerate(zip(seated, cards, strict=True)):
                # In a tiny stratum no trade may help. Then any answer of the aspect will do.
                spare = of_aspect[ontology.terms[card].aspect]
                candidates = (spare[(seat + step) % len(spare)] for step in range(len(spare)))
                if term := card if fits(question, card) else next((t for t in candidates if fits(question, t)), None):
                    question.wrong.append(term)


def _trade(seated: Sequence[Question], cards: list[str], fits: Callable[[Question, str], bool]) -> None:
    for seat, question in enumerate(seated):
        if not fits(question, cards[seat]):
            for step in range(1, len(seated)):
                other = (seat + step) % len(seated)
                if fits(question, cards[other]) and fits(seated[other], cards[seat]):
                    cards[seat], cards[other] = cards[other], cards[seat]
                    break
