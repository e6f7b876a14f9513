"""Heuristics for multiple-choice questions, which need no knowledge of the subject.

Each gives every option a score. Its credit for an item is the right option's share of the top score.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes, Floats
from bioblind.qc.report.records import Score, Subset
from bioblind.qc.shortcuts.cross_validation import (
    Words,
    codes,
    held_out,
    logistic_probabilities,
    sums_of_products,
    word_matrices,
    word_matrix,
)
from bioblind.qc.shortcuts.scores import AnswerKey, rounded

OPTIONS_ALONE = "options_alone"
LABEL_IN_TEXT = "label_in_text"

METHODS = {
    "option_position": "Choose the position that is most often right in other questions.",
    "longest_option": "Choose the longest option.",
    "shortest_option": "Choose the shortest option.",
    "option_length_rank": "Choose by length: the longest, the second longest or whichever is most often right.",
    "odd_formatting": "Choose the option whose capitals or punctuation differ from all the others'.",
    "most_like_the_others": "Choose the option that shares most words with the others.",
    "least_like_the_others": "Choose the option that shares fewest words with the others.",
    OPTIONS_ALONE: "Choose by the words of the options, as learned from other questions. The question is not read.",
    "number_rank": "Choose a number by its size: the largest, the second largest or whichever is most often right.",
    "all_of_the_above": 'Choose "all of the above".',
    "none_of_the_above": 'Choose "none of the above".',
    "word_overlap": "Choose the option with the largest share of its words in the question.",
    "option_in_question": "Choose the option that the question spells out.",
    LABEL_IN_TEXT: "Choose the label that the text spells out.",
}
"""What each heuristic does, for the report."""

_NEARLY_ALL = 0.9
_SHORTEST_TELLING_LABEL = 3
_WORDS = r"[\p{L}\d]{3,}|\d+"
_FORMATS = (r"[.!?]$", r"^\p{Lu}", r"\d", r"[(\[]", r"[,;:]", r"[*_`\x22]", r"^[^\p{Ll}]*$", r"\s", r"\s\s|^\s|\s$")
_NUMBER = r"^[^\p{L}\d.-]*(-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)(?: ?[/\u2044] ?(\d+))?\D{0,20}$"
_OF_THE_OPTIONS = r"(?: of)?(?: the)? (?:above|these|them|options|choices|answers|preceding|previous|foregoing)\b"
_CATCH_ALLS = {
    "all_of_the_above": rf"(?i)^\W*(?:all|each|both){_OF_THE_OPTIONS}|^\W*all (?:\w+ )?are (?:correct|true)\W*$",
    "none_of_the_above": rf"(?i)^\W*(?:none|neither){_OF_THE_OPTIONS}",
}
_OPTION, _ITEM = pl.col("option"), "item"


@dataclass(frozen=True)
class Choices:
    """A set of questions in hash order, each with its own number of options."""

    options: pl.Series
    answers: Codes
    """The place of the right option."""
    key: AnswerKey
    """With those places as the labels."""

    @cached_property
    def chance(self) -> Floats:
        return (1 / self.options.list.len()).to_numpy()

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """One for each option."""
        rows = pl.DataFrame({"option": self.options, "answer": self.answers}).with_row_index(_ITEM).explode("option")
        rows = rows.with_columns(_OPTION.fill_null(""), place=pl.int_ranges(pl.lit(self.options).list.len()).explode())
        return rows.with_columns(is_right=pl.col("place") == pl.col("answer"))

    def from_the_options(self, sizes: pl.Series | None = None) -> dict[str, Score]:
        """Score the heuristics that read only the options. `sizes` says how many genes each is true of."""
        length = _OPTION.str.len_chars().cast(pl.Int64)
        rules = {
            "longest_option": length,
            "shortest_option": -length,
            "odd_formatting": pl.sum_horizontal(_stands_apart(_OPTION.str.contains(form)) for form in _FORMATS),
            "most_like_the_others": pl.lit(self._likeness),
            "least_like_the_others": -pl.lit(self._likeness),
        }
        if sizes is not None:
            rules |= {"commonest_option": pl.lit(sizes.explode()), "most_specific_option": -pl.lit(sizes.explode())}
        return {
            "option_position": self._scored(self._learned_from(pl.col("place")), "lookup"),
            # Where the longest is no longer right too often, the second longest may be.
            "option_length_rank": self._scored(self._learned_from((-length).rank("min").over(_ITEM)), "lookup"),
            **{name: self._scored(rule, "rule") for name, rule in rules.items()},
            OPTIONS_ALONE: self._scored(pl.lit(self._learned_from_words()), "logistic"),
            **self._from_special_options(),
        }

    def from_the_question(self, questions: pl.Series) -> dict[str, Score]:
        """Score the heuristics that compare each option with its question."""
        (in_questions, offered), _ = word_matrices([questions, self._rows["option"]], _WORDS)
        asked = in_questions[self._items]
        shared, counts = sums_of_products(asked, offered), offered.getnnz(axis=1)
        stands_whole = np.zeros(len(shared), bool)
        may_stand = np.flatnonzero(shared == counts)
        texts, options = spaced_words(questions[self._items[may_stand]]), spaced_words(self._rows["option"][may_stand])
        stands_whole[may_stand] = pl.select(pl.lit(texts).str.contains(pl.lit(options), literal=True)).to_series()
        return {
            "word_overlap": self._scored(pl.lit(shared / counts.clip(min=1)), "rule"),
            "option_in_question": self._scored(pl.lit(stands_whole), "rule"),
        }

    def _from_special_options(self) -> dict[str, Score]:
        """Score the heuristics for numeric options and for catch-alls, each on the questions that have them alone."""
        scores = {}
        numbers = _number_in(_OPTION)
        counted, offered = numbers.count().over(_ITEM), pl.len().over(_ITEM)
        is_numeric = (counted == offered) | ((counted == offered - 1) & (counted > 2))  # one may be "None of these"
        if numeric := self._questions_where(is_numeric):
            rank = numbers.rank("min").over(_ITEM).fill_null(0)
            scores["number_rank"] = self._score_subset(
                numeric, lambda own: own._scored(own._learned_from(rank), "lookup")
            )
        for name, pattern in _CATCH_ALLS.items():
            is_catch_all = _OPTION.str.contains(pattern)
            if offering := self._questions_where(is_catch_all):
                scores[name] = self._score_subset(offering, partial(Choices._scored, score=is_catch_all, method="rule"))
        return scores

    def _questions_where(self, of_any_option: pl.Expr) -> list[int]:
        return self._rows.filter(of_any_option)[_ITEM].unique(maintain_order=True).to_list()

    def _score_subset(self, places: list[int], measure: Callable[["Choices"], Score]) -> Score:
        """Measure a heuristic on some questions. Its credit for the others is that of chance."""
        groups = None if self.key.groups is None else pl.Series(self.key.groups[places])
        key = AnswerKey.of(pl.Series(self.key.names).gather(self.key.labels[places]), groups)
        score = measure(Choices(self.options.gather(places), self.answers[places], key))
        credit = self.chance.copy()
        credit[places] = score.credit
        subset = Subset(items=len(places), accuracy=score.accuracy, chance=score.chance)
        return score.model_copy(update={"credit": credit, "where_it_applies": subset})

    @cached_property
    def _items(self) -> Codes:
        """The item of each option."""
        return self._rows[_ITEM].to_numpy()

    def _scored(self, score: pl.Expr, method: str) -> Score:
        scores = self._rows.with_columns(score=score.cast(pl.Float64).round(9))["score"].to_numpy()
        first_options = np.flatnonzero(self._rows["place"].to_numpy() == 0)
        is_top = scores == np.fmax.reduceat(scores, first_options)[self._items]
        ties = np.bincount(self._items, is_top).astype(np.float64)
        credit = np.bincount(self._items, is_top & self._rows["is_right"].to_numpy()) / ties
        found = self.key.score_credit(credit, method, "none" if method == "rule" else None)
        p_value = p_above_chance(credit, self.chance, ties, is_trained=method != "rule")
        applies, subset = ties < self.options.list.len().to_numpy(), None
        if 0 < applies.mean() < _NEARLY_ALL:
            accuracy, chance = (rounded(values[applies].mean()) for values in (credit, self.chance))
            subset = Subset(items=int(applies.sum()), accuracy=accuracy, chance=chance)
        update = {"chance": rounded(self.chance.mean()), "p_value": p_value, "where_it_applies": subset}
        return found.model_copy(update=update)

    @cached_property
    def _likeness(self) -> pl.Series:
        """How many of the other options have each of an option's words, on average."""
        has_word, _ = word_matrix(self._rows["option"], _WORDS)
        rows, words = has_word.nonzero()
        holders = pl.DataFrame({_ITEM: self._items[rows], "word": words}).select(pl.len().over(_ITEM, "word"))
        others = np.bincount(rows, holders.to_series().to_numpy() - 1, minlength=self._rows.height)
        return pl.Series(others / has_word.getnnz(axis=1).clip(min=1))

    def _learned_from(self, feature: pl.Expr) -> pl.Expr:
        """Measure how often an option with this feature is right in other folds' questions of the same size."""
        cells = codes(self._rows.select(pl.concat_str(feature, pl.len().over(_ITEM), separator=" of ")).to_series())
        is_right, scores = self._rows["is_right"].to_numpy(), np.zeros(len(cells))
        for training, guessed in held_out(self._folds):
            right, offered = (np.bincount(cells, counted & training) for counted in (is_right, training))
            scores[guessed] = (right / offered.clip(min=1))[cells[guessed]]
        return pl.lit(scores)

    @cached_property
    def _folds(self) -> Codes:
        """The fold of each option."""
        return np.take(self.key.group_folds, self._items)

    def _learned_from_words(self) -> pl.Series:
        options, is_right = self._rows["option"], self._rows["is_right"].to_numpy().astype(np.int64)
        return pl.Series(logistic_probabilities(Words.of(options).matrix, is_right, self._folds)[:, -1])


def label_in_text(texts: pl.Series, key: AnswerKey) -> dict[str, Score]:
    """Guess among the labels that the text spells, and among all if it spells none."""
    spaced = spaced_words(texts)
    spelt = np.array(
        [
            spaced.str.contains(words, literal=True).to_numpy() & (len(words.strip()) >= _SHORTEST_TELLING_LABEL)
            for words in spaced_words(pl.Series(key.names))
        ]
    )
    if len(key.names) < 2 or not spelt.any():
        return {}
    spelt[:, ~spelt.any(axis=0)] = True
    ties = spelt.sum(axis=0).astype(float)
    credit = spelt[key.labels, np.arange(len(ties))] / ties
    # By chance, a text's label is any other text's. So a common label that every text spells is no signal.
    chance = (np.bincount(key.labels) / len(ties)) @ spelt / ties
    p_value = p_above_chance(credit, chance, ties)
    score = key.score_credit(credit, "rule", "none")
    return {LABEL_IN_TEXT: score.model_copy(update={"chance": rounded(chance.mean()), "p_value": p_value})}


def p_above_chance(credit: Floats, chance: Floats, ties: Floats, *, is_trained: bool = False) -> float:
    """Compute the binomial tail with the mean and the variance that the credits would have by chance."""
    from scipy.special import betainc

    variance = float((chance / ties - chance**2).sum())
    if is_trained:
        # Two items in different folds that agree by luck each teach the other, so their luck counts twice.
        variance *= 2
    if variance <= 1e-12 or not credit.any():
        return 1.0
    rate = float(chance.mean())
    trials = rate * (1 - rate) * len(credit) ** 2 / variance
    successes = float(credit.mean()) * trials
    return float(f"{betainc(successes, trials - successes + 1, rate):.3g}")


def _number_in(option: pl.Expr) -> pl.Expr:
    """Read an option that is one number or fraction, which may have a unit. Null for any other."""
    plain = (
        option.str.normalize("NFKC")
        .str.replace_all("\u2212", "-")
        .str.replace_all(r"[,'\u2019 ](\d{3})\b", "${1}")  # marks between thousands
        .str.replace(",", ".", literal=True)
        .str.replace(r" ?[x\u00d7*] ?10\^?([-+]?\d+)", "e${1}")
    )
    numerator, denominator = (plain.str.extract(_NUMBER, group).cast(pl.Float64, strict=False) for group in (1, 2))
    return numerator / denominator.fill_null(1)


def _stands_apart(has_form: pl.Expr) -> pl.Expr:
    """Tell whether an option alone has the form, or alone lacks it."""
    holders, options = has_form.sum().over(_ITEM), pl.len().over(_ITEM)
    return pl.when(has_form).then(holders == 1).otherwise((holders == options - 1) & (options > 2))


def spaced_words(texts: pl.Series) -> pl.Series:
    """Lower the case and put one space before and after each word, so that only whole ones match."""
    return (" " + texts.fill_null("").str.to_lowercase() + " ").str.replace_all(r"[\W_]+", " ")
