"""What must hold for any input. The examples are seeded, so a failure repeats."""

import random
import re
from typing import get_args
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bioblind
from bioblind._snapshots.pinning import read_snapshot
from bioblind._sources.clinvar import Class, Vocabulary
from bioblind.builders import DATASETS
from bioblind.builders.genage import Policy
from bioblind.qc.leaks.identity import Name, Names, find_names, letters_of, words_of
from bioblind.redaction import hgvs
from bioblind.redaction.label_language import Redactor
from bioblind.redaction.mentions import Text
from bioblind.redaction.policy import bundled_policy
from tests.redaction.test_blinding import blinder
from tests.support import manifest, sample_of

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

LANGUAGE = bundled_policy("genage.toml", Policy).label_language
REDACTOR = Redactor(LANGUAGE)
ALIASES = st.from_regex(r"[A-Z][A-Za-z]{1,4}-?[1-9][0-9]?[A-Z]?", fullmatch=True)
LONG_AND_SHORT_NAMES = st.from_regex(r"[a-dé]{1,9}(?:[ -][A-Da-d1]{1,6}){0,2}", fullmatch=True)
FORMS = [
    str,
    str.upper,
    str.lower,
    lambda name: name.replace("-", " "),
    lambda name: name.replace("-", ""),
    "h{}".format,
]


def joined(pieces, joints):
    return st.lists(st.tuples(pieces, st.sampled_from(joints)).map("".join), max_size=10).map("".join)


@seeded
@given(st.data(), st.lists(ALIASES, min_size=1, max_size=3))
def test_blinding_leaves_no_alias(data, aliases):
    mentions = st.sampled_from([form(alias) for alias in aliases for form in FORMS])
    words = st.sampled_from(["binds", "the", "kinase", "é", "İ"])
    text = f"{aliases[0]} and " + data.draw(joined(mentions | words, [" ", ", ", ". ", "/", " (", ") ", "-", "\n"]))
    blinded = blinder(aliases).blind("1", text)
    assert blinded.startswith("GENE-X")
    assert not any(re.search(rf"(?i)\b{alias}\b", blinded) for alias in aliases)
    names = [Name(alias, letters_of(alias), True) for alias in aliases]
    assert find_names(blinded.replace("GENE-X", "; "), names) == []


def texts_that_nearly_spell(name, data):
    at, letter = data.draw(st.integers(0, len(name) - 1)), data.draw(st.sampled_from(["", "x", "İ"]))
    head, tail = name[:at], name[at:]
    spellings = [name.upper(), head + letter + tail, head + letter + tail[1:], head + tail[1::-1] + tail[2:]]
    return [f"It binds {spelling} here" for spelling in spellings]


@seeded
@given(st.data(), LONG_AND_SHORT_NAMES, st.booleans())
def test_the_quick_tests_of_the_scan_hide_no_finding(data, name, is_symbol):
    texts = pl.Series(texts_that_nearly_spell(name, data))
    names = Names(pl.DataFrame({"owner": "1", "spelling": name, "is_symbol": is_symbol}))
    found = names.found_in(texts, pl.Series(["1"] * 4))
    assert found.to_list() == [find_names(text, [Name(name, letters_of(name), is_symbol)]) for text in texts]


@seeded
@given(st.text(st.characters(codec="ascii")))
def test_the_scan_reads_plain_ascii_as_it_reads_other_text(text):
    assert words_of(f"{text} É") == [*words_of(text), "é"]
    assert letters_of(f"{text} É") == f"{letters_of(text)}é"


@seeded
@given(st.data(), LONG_AND_SHORT_NAMES, st.booleans(), st.booleans())
def test_the_quick_tests_of_blinding_hide_no_mention(data, name, is_symbol, full_names):
    texts = [*texts_that_nearly_spell(name, data), "It is NM_000059.4"]

    def blinded():
        return [blinder([name], is_symbol).blind("1", text, full_names=full_names) for text in texts]

    quickly = blinded()
    with patch.multiple(Text, holds_any=lambda *_: True, may_nearly_hold=lambda *_: True):
        assert quickly == blinded()


@seeded
@given(
    joined(
        st.sampled_from([*LANGUAGE.terms, *LANGUAGE.protected, *LANGUAGE.prefixes, "[REDACTED]"]) | st.text(max_size=4),
        ["", " ", "-", ". "],
    )
)
def test_redaction_is_idempotent(text):
    once = REDACTOR.redact(text)
    assert REDACTOR.redact(once) == once


PARTS = ["c.", "n.", "p.", "1", "76", "9" * 25, "_", "-", "+", "*", "del", "dup", "ins", "inv", "A>G", "ACGT", "[", "]"]
NOTATION = joined(st.sampled_from([*PARTS, "Met", "Ter", "fs", "=", "?", "(", ")", "\u0663"]), [""])


@seeded
@given(st.lists(st.text() | st.builds("NM_1.2(G):c.1{} (p.{})".format, NOTATION, NOTATION), min_size=1))
def test_any_hgvs_name_gets_a_consequence(names):
    parsed = pl.DataFrame({"name": names}).select(hgvs.parse_hgvs(pl.col("name")))
    assert hgvs.consequences(parsed).count() == len(names)
    stripped = parsed.select(hgvs.without_positions(pl.col("change")), kind=hgvs.variant_type(pl.col("change")))
    assert stripped.count().row(0) == (parsed["change"].count(),) * 2


@seeded
@given(joined(st.sampled_from(["Pathogenic", "likely_benign", "risk factor", "-"]) | st.text(), ["", "/", "; ", "|"]))
def test_any_classification_is_known_or_refused(wording):
    meaning = Vocabulary().class_of(wording)
    assert meaning in (None, *get_args(Class))
    assert meaning != "pathogenic" or "benign" not in wording
    assert Vocabulary().stars_of(wording) in (None, 0)


def shuffled(file, target, generator):
    lines = file.read_text().splitlines()
    if file.suffix == ".obo":
        head, *terms = file.read_text().split("\n\n")
        target.write_text("\n\n".join([head, *generator.sample(terms, len(terms))]) + "\n")
        return target
    comments = next(at for at, line in enumerate(lines) if not line.startswith(("#", "!")))
    start = comments or int(file.suffix != ".jsonl")
    target.write_text("\n".join([*lines[:start], *generator.sample(lines[start:], len(lines) - start)]))
    return target


@pytest.mark.parametrize("dataset", [name for name in DATASETS if sample_of(name)])
@pytest.mark.slow
def test_row_order_never_changes_a_digest(built, tmp_path, dataset):
    generator, pins = random.Random(0), read_snapshot(sample_of(dataset)).pins
    sources = {pin.role: shuffled(pin.path, tmp_path / f"{pin.role}.{pin.released}", generator) for pin in pins}
    assert bioblind.build(dataset, tmp_path / "out", sources=sources).digest == manifest(built(dataset))["digest"]
