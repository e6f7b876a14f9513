import polars as pl
import pytest

from bioblind.qc.leaks.lexicon import Lexicon, bundled_lexicon
from bioblind.qc.leaks.scan import GENE, Scanner
from tests.naming_cases import NAMED, NOT_NAMED


def scan(text, names=("unrelated-1",), is_symbol=True, blinded=True):
    scanner = Scanner(
        pl.DataFrame({"gene": "1", "name": names, "is_symbol": is_symbol}), Lexicon.parse(bundled_lexicon("genage.txt"))
    )
    rows = pl.DataFrame({"item_id": "i", GENE: "1", "text": [text]})
    findings = scanner.scan(rows, ["text"], blinded=blinded, full_names=True)
    return dict(findings["kind", "matches"].rows())


@pytest.mark.parametrize(("aliases", "text", "blinded"), NAMED)
def test_finds_the_gene_until_it_is_masked(aliases, text, blinded):
    assert list(scan(text, aliases)) == ["identity"]
    assert scan(blinded, aliases) == {}


@pytest.mark.parametrize(("aliases", "text"), NOT_NAMED)
def test_passes_other_words(aliases, text):
    assert scan(text, aliases) == {}


def found_in_a_description(text, name, others=()):
    """What the scan finds where a text may describe the gene, and must only not name it."""
    names = pl.DataFrame({"gene": list(map(str, range(1 + len(others)))), "name": [name, *others], "is_symbol": False})
    rows = pl.DataFrame({"item_id": "i", GENE: "0", "text": [text]})
    return Scanner(names, Lexicon()).scan(rows, ["text"], blinded=True, full_names=False)["matches"].explode().to_list()


@pytest.mark.parametrize("name", ["keratin 5", "forkhead box O3", "interleukin 6 receptor", "cyclin H", "Tequila"])
def test_finds_a_name_with_its_member_or_of_no_kind(name):
    assert name in found_in_a_description(f"It encodes {name} here", name)


@pytest.mark.parametrize(
    ("text", "name"),
    [("a keratin", "keratin 5"), ("keratin 50", "keratin 5"), ("catalase", "catalase"), ("myosin", "myosin")],
)
def test_passes_a_kind(text, name):
    assert not any(found_in_a_description(text, name))


def test_a_name_is_an_identity_if_no_other_gene_has_its_words():
    others = [f"marble protein {n}" for n in range(100)]
    assert found_in_a_description("bag of zorbs", "bag of zorbs", others) == ["bag of zorbs"]
    assert not any(found_in_a_description("marble protein", "marble protein", others))


def test_the_main_config_may_name_its_gene():
    assert scan("binds DAF-2", ["daf-2"], blinded=False) == {}


def test_a_symbol_cannot_hide_behind_hgvs():
    assert scan("c.12A>G(ATM)", ["ATM"]) == {"identity": ["ATM"]}


def test_finds_a_long_name_misspelt_by_one_letter():
    assert scan("like myoglianine here", ["Myoglianin"]) == {"identity": ["myoglianine"]}
    assert scan("Adenosine deamniase deficiency", ["adenosine deaminase"], False) == {
        "identity": ["Adenosine deamniase"]
    }
    assert scan("hexokinase C", ["hexokinase A"], False) == {}


@pytest.mark.parametrize("found", ["Longevity", "life-span", "AGEING", "senescing", "longevty", "lifspan", "methusela"])
def test_finds_label_language(found):
    assert scan(f"a {found} factor") == {"label_terms": [found]}


@pytest.mark.parametrize("text", ["lon\xadge\xadvi\xadty", "a\u200bging", "\uff41ging", "\u5bffaging\u547d"])
def test_finds_label_language_that_typography_hides(text):
    assert list(scan(text)) == ["label_terms"]


@pytest.mark.parametrize(
    "text", ["packaging and pack\xadaging", "Death domains", "DEAD box", "morality", "portal vein"]
)
def test_passes_harmless_language(text):
    assert scan(text) == {}


def test_finds_a_full_name_inside_a_word():
    assert scan("Atransferrinemia", ["transferrin"], False) == {"identity": ["Atransferrinemia"]}


@pytest.mark.parametrize(
    ("changed", "mode", "kind"),
    [
        ({GENE: ["2", "1"]}, {}, "identity"),
        ({"options": [["tin"], ["lead"]]}, {}, "label_terms"),
        ({}, {"full_names": True}, "identity"),
    ],
)
def test_a_column_that_was_clean_is_read_again_if_anything_about_it_differs(changed, mode, kind):
    names = pl.DataFrame(
        {"gene": ["1", "1", "2"], "name": ["ZQA1", "catalase", "ZQB2"], "is_symbol": [True, False, True]}
    )
    scanner, described = Scanner(names, Lexicon(), "options"), {"blinded": True, "full_names": False}
    texts = ["A catalase that binds ZQB2 and tin", "It binds iron"]
    rows = {"item_id": ["a", "b"], GENE: ["1", "2"], "options": [["lead"], ["tin"]], "text": texts}
    assert scanner.scan(pl.DataFrame(rows), ["text"], **described).is_empty()
    for _ in range(2):
        assert scanner.scan(pl.DataFrame(rows | changed), ["text"], **described | mode)["item_id", "kind"].rows() == [
            ("a", kind)
        ]
