"""Guessers for multiple-choice questions, which need no knowledge of the subject.

Each gives every option a score. Its credit for an item is the right option's share of the top score.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes, Floats
from bioblind.qc.report.records import Score
from bioblind.qc.shortcuts.folds import codes, held_out
from bioblind.qc.shortcuts.guessers import Words
from bioblind.qc.shortcuts.scores import AnswerKey, rounded

OPTIONS_ALONE = "options_alone"

_WORDS = r"[\p{L}\d]{3,}|\d+"
_FORMATS = (r"[.!?]$", r"^\p{Lu}", r"\d", r"[(\[]", r"[,;:]", r"[*_`\x22]", r"^[^\p{Ll}]*$", r"\s", r"\s\s|^\s|\s$")
_OPTION, _ITEM = pl.col("option"), "item"


@dataclass(frozen=True)
class Choices:
    """Questions in hash order, each with its own number of options."""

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
        rows = rows.with_columns(_OPTION.fill_null(""), place=pl.int_range(pl.len()).over(_ITEM))
        words = _OPTION.str.to_lowercase().str.extract_all(_WORDS).list.unique()
        return rows.with_columns(is_right=pl.col("place") == pl.col("answer"), words=words)

    def from_the_options(self, sizes: pl.Series | None = None) -> dict[str, Score]:
        """`sizes` says how many genes each option is true of."""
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
        }

    def from_the_question(self, questions: pl.Series) -> dict[str, Score]:
        lowered = questions.fill_null("").str.to_lowercase()
        asked = lowered.str.extract_all(_WORDS).to_frame("words").with_row_index(_ITEM).explode("words").unique()
        offered = self._rows.select(_ITEM, "words").with_row_index("row").explode("words")
        found = offered.join(asked, on=[_ITEM, "words"])["row"].to_numpy()
        shared = pl.Series(np.bincount(found, minlength=self._rows.height))
        question = pl.lit(spaced_words(questions)).gather(_ITEM)
        option = pl.lit(spaced_words(self._rows["option"]))
        return {
            "word_overlap": self._scored(shared / pl.col("words").list.len().clip(lower_bound=1), "rule"),
            "option_in_question": self._scored(question.str.contains(option, literal=True), "rule"),
        }

    def _scored(self, score: pl.Expr, method: str) -> Score:
        scored = self._rows.select(_ITEM, "is_right", score=score.cast(pl.Float64).round(9))
        is_top = pl.col("score") == pl.col("score").max()
        tops = scored.group_by(_ITEM, maintain_order=True).agg(
            ties=is_top.sum(), hit=(is_top & pl.col("is_right")).any()
        )
        ties = tops["ties"].cast(pl.Float64).to_numpy()
        credit = tops["hit"].to_numpy() / ties
        found = self.key.score_credit(credit, method, "none" if method == "rule" else None)
        p_value = p_above_chance(credit, self.chance, ties, is_trained=method != "rule")
        update = {"chance": rounded(self.chance.mean()), "p_value": p_value}
        return found.model_copy(update=update)

    @cached_property
    def _likeness(self) -> pl.Series:
        """How many of the other options have each of an option's words, on average."""
        words = self._rows.select(_ITEM, "words").with_row_index("row").explode("words").drop_nulls()
        others = words.select(pl.len().over(_ITEM, "words") - 1).to_series().to_numpy()
        totals = np.bincount(words["row"].to_numpy(), others, minlength=self._rows.height)
        return pl.Series(totals) / self._rows["words"].list.len().clip(lower_bound=1)

    def _learned_from(self, feature: pl.Expr) -> pl.Expr:
        """How often an option with this feature is right in the other folds, among questions with as many options."""
        cells = codes(self._rows.select(pl.concat_str(feature, pl.len().over(_ITEM), separator=" of ")).to_series())
        is_right, scores = self._rows["is_right"].to_numpy(), np.zeros(len(cells))
        for training, guessed in held_out(self._folds):
            right, offered = (np.bincount(cells, counted & training) for counted in (is_right, training))
            scores[guessed] = (right / offered.clip(min=1))[cells[guessed]]
        return pl.lit(scores)

    @cached_property
    def _folds(self) -> Codes:
        """Each option's."""
        return np.take(self.key.group_folds, self._rows[_ITEM].to_numpy())

    def _learned_from_words(self) -> pl.Series:
        from sklearn.linear_model import LogisticRegression

        words, is_right = Words.of(self._rows["option"]).matrix, self._rows["is_right"].to_numpy()
        scores = np.zeros(len(is_right))
        for training, guessed in held_out(self._folds):
            if len(np.unique(is_right[training])) == 2:
                model = LogisticRegression(tol=1e-3, max_iter=1000).fit(words[training], is_right[training])
                scores[guessed] = model.decision_function(words[guessed])
        return pl.Series(scores)


def p_above_chance(credit: Floats, chance: Floats, ties: Floats, *, is_trained: bool = False) -> float:
    """The binomial tail with the mean and the variance that the credits would have by chance."""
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


def _stands_apart(has_form: pl.Expr) -> pl.Expr:
    """Whether an option alone has the form, or alone lacks it."""
    holders, options = has_form.sum().over(_ITEM), pl.len().over(_ITEM)
    return pl.when(has_form).then(holders == 1).otherwise((holders == options - 1) & (options > 2))


def spaced_words(texts: pl.Series) -> pl.Series:
    """In lower case, with one space before and after each word, so that only whole ones match."""
    return (" " + texts.fill_null("").str.to_lowercase() + " ").str.replace_all(r"[\W_]+", " ")
