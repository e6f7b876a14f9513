"""Choosing wrong options that look, on their own, exactly like right ones."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from bioblind._sources.gene_ontology import Ontology
from bioblind.authoring import text_hash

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
    strata: dict[tuple[str, Hashable], list[Question]] = defaultdict(list)
    of_aspect: dict[str, list[str]] = defaultdict(list)
    for question in sorted(questions, key=lambda question: text_hash("seat", question.gene)):
        aspect = ontology.terms[question.answer].aspect
        strata[aspect, question.stratum].append(question)
        of_aspect[aspect].append(question.answer)

    relatives = _relatives({question.answer for question in questions}, ontology)

    def fits(question: Question, term: str) -> bool:
        related = relatives[term]
        return question.answer not in related and related.isdisjoint(question.wrong) and question.is_wrong(term)

    for (aspect, _), seated in strata.items():
        spare = of_aspect[aspect]
        for deal in range(WRONG_OPTIONS):
            cards = [q.answer for q in sorted(seated, key=lambda question: text_hash(f"deal {deal}", question.gene))]
            misfits = _trade(seated, cards, fits)
            for seat, (question, card) in enumerate(zip(seated, cards, strict=True)):
                if seat in misfits and not fits(question, card):
                    # In a tiny stratum no trade may help. Then any answer of the aspect will do.
                    candidates = (spare[(seat + step) % len(spare)] for step in range(len(spare)))
                    question.wrong.extend(islice((term for term in candidates if fits(question, term)), 1))
                else:
                    question.wrong.append(card)


def _relatives(terms: set[str], ontology: Ontology) -> dict[str, set[str]]:
    """Map each term to itself, and to those of the terms that lie above or below it."""
    relatives: dict[str, set[str]] = {term: set() for term in terms}
    for term in terms:
        for above in ontology.lineage[term] & terms:
            relatives[term].add(above)
            relatives[above].add(term)
    return relatives


def _trade(seated: Sequence[Question], cards: list[str], fits: Callable[[Question, str], bool]) -> set[int]:
    """Trade the cards that do not fit, and return the seats that found no trade.

    Returns the seats that found no trade. A later seat may still have traded with one of them.
    """
    misfits = set()
    for seat, question in enumerate(seated):
        if not fits(question, cards[seat]):
            for step in range(1, len(seated)):
                other = (seat + step) % len(seated)
                if fits(question, cards[other]) and fits(seated[other], cards[seat]):
                    cards[seat], cards[other] = cards[other], cards[seat]
                    break
            else:
                misfits.add(seat)
    return misfits
