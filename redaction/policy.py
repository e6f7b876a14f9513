"""The sections that datasets' policy files are made of."""

from importlib.resources import files
from pathlib import Path

from pydantic import Field

from bioblind._core.settings import Model, Phrase, Strict
from bioblind._io.text import read_toml

_POLICIES = Path(str(files("bioblind.redaction") / "policies"))


def bundled_policy(file: str, model: type[Model]) -> Model:
    return read_toml(_POLICIES / file, model)


def _word_list(name: str) -> list[str]:
    lines = (_POLICIES / name).read_text(encoding="utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


class LabelLanguagePolicy(Strict):
    """Which words and phrases give a label away, and are redacted."""

    terms: list[Phrase]
    """Words and phrases to redact, in any case. A final * allows any ending."""
    inflections: bool = False
    """Whether to redact the terms' plurals and verb forms too, and long ones after a prefix such as non."""
    prefixes: list[Phrase] = Field(default_factory=list)
    """Prefixes to redact with a term: "anti-[REDACTED]" would still give a direction."""
    protected: list[Phrase] = Field(default_factory=list)
    """Phrases that hold a term but say nothing about the label."""
    telltale_names: list[Phrase] = Field(default_factory=list)
    """Gene names that hint at the label without a listed term."""
    ontology_keywords: list[Phrase] = Field(default_factory=list)
    """GO terms with one of these words in their name are redacted, under all their synonyms."""


class BlindingPolicy(Strict):
    """The word lists by which a gene's name is told from ordinary language."""

    ordinary_words: list[Phrase] = Field(default_factory=lambda: _word_list("ordinary-words.txt"))
    """An alias that is one of these is masked only in its own case."""
    grammar_words: list[Phrase] = Field(default_factory=lambda: _word_list("grammar-words.txt"))
    """Unless it is in capitals, an alias that is one of these is masked only where it clearly names the gene."""
    kind_words: list[Phrase] = Field(default_factory=lambda: _word_list("kind-words.txt"))
    """A full name with one of these is a description. One with neither these nor a member is only an identity."""
