import polars as pl
import pytest

from bioblind._dataset import NAMES_SCHEMA
from bioblind.builders.genage import Policy
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, Scanner
from bioblind.redaction.label_language import Redactor, redacted_share
from bioblind.redaction.policy import LabelLanguagePolicy, bundled_policy

REDACTOR = Redactor(bundled_policy("genage.toml", Policy).label_language, ["quibble wear", "SAQF"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AGEing alteration", "[REDACTED] alteration"),
        ("Long Chronological Lifespan 3", "[REDACTED] 3"),
        ("life-spans, life span and lifespan", "[REDACTED], [REDACTED] and [REDACTED]"),
        ("senescing cells survived; mortalities", "[REDACTED] cells [REDACTED]; [REDACTED]"),
        ("anti-aging and pro\u2013longevity", "[REDACTED] and [REDACTED]"),
        ("long \u2014 lived; life\u2010\u2015_span", "[REDACTED]; [REDACTED]"),
        ("I\u2019m not dead yet protein", "[REDACTED] protein"),
        ("cell survival and survival", "cell survival and [REDACTED]"),
        (
            "li\xadfe\xadspan and lon\u200bgevity, aging\u200bfactor",
            "[REDACTED] and [REDACTED], [REDACTED]\u200bfactor",
        ),
        ("\uff41\uff47\uff49\uff4e\uff47 and \u5bfflifespan\u547d", "[REDACTED] and \u5bff[REDACTED]\u547d"),
        ("Quibble wear; SAQF; saqf", "[REDACTED]; [REDACTED]; saqf"),
    ],
)
def test_redacts(text, expected):
    assert REDACTOR.redact(text) == expected
    assert REDACTOR.redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "damage lineage voltage collagen cleavage packaging foraging imaging",
        "pack\xadaging of \u03b1-helices",
        "DEAD box; [2Fe-2S] cluster; G protein; voltage-dependent channel",
        "death receptors, death domain, death-inducing complex, survival motor neuron",
    ],
)
def test_leaves_innocent_text_alone(text):
    assert REDACTOR.redact(text) == text
    assert REDACTOR.leftover(text) is None


@pytest.mark.parametrize(("term", "text"), [("deficient", "it de\ufb01cient"), ("\u81f4\u6b7b", "\u662f\u81f4\u6b7b")])
def test_a_term_is_redacted_and_found_in_a_ligature_or_among_chinese_characters(term, text):
    redacted = Redactor(LabelLanguagePolicy(terms=[term])).redact(text)
    assert redacted.endswith("[REDACTED]")
    rows = pl.DataFrame({"item_id": ["raw", "redacted"], GENE: "1", "text": [text, redacted]})
    found = Scanner(NAMES_SCHEMA.to_frame(), Lexicon.parse([term])).scan(
        rows, ["text"], blinded=False, full_names=False
    )
    assert found["item_id"].to_list() == ["raw"]


def test_inflections_are_the_policy_s_choice():
    assert Redactor(LabelLanguagePolicy(terms=["death"])).redact("death, deaths") == "[REDACTED], deaths"


def test_terms_are_text_and_not_patterns():
    assert Redactor(LabelLanguagePolicy(terms=["a.c", "x(1)y"])).redact("abc x(1)y") == "abc [REDACTED]"
    assert Redactor(LabelLanguagePolicy(terms=[])).redact("any text") == "any text"


def test_reports_a_long_term_inside_another_word():
    assert REDACTOR.leftover(REDACTOR.redact("prolongevity1 factor")) == "longevity"


def test_the_redacted_share_counts_the_original_words():
    texts = pl.DataFrame({"before": ["a life span-related kinase"], "after": ["a [REDACTED]-related kinase"]})
    assert texts.select(redacted_share("before", "after")).item() == 0.5
