import polars as pl
import pytest

from bioblind.redaction.blinding import Blinder
from bioblind.redaction.policy import BlindingPolicy
from bioblind.redaction.swapping import draw_swaps
from tests.naming_cases import NAMED, NOT_NAMED


def blinder(names, is_symbol=True):
    return Blinder(pl.DataFrame({"gene": "1", "name": names, "is_symbol": is_symbol}), BlindingPolicy())


@pytest.mark.parametrize(("aliases", "text", "expected"), NAMED)
def test_masks_every_form(aliases, text, expected):
    assert blinder(aliases).blind("1", text) == expected
    assert blinder(aliases).blind("1", expected) == expected


@pytest.mark.parametrize(("aliases", "text"), NOT_NAMED)
def test_leaves_other_words_alone(aliases, text):
    assert blinder(aliases).blind("1", text) == text


def test_masks_only_the_item_s_own_gene():
    assert blinder(["daf-2"]).blind("2", "binds DAF-2") == "binds DAF-2"


def test_full_names_are_masked_on_request():
    named = blinder(["acid beta-glucosidase"], is_symbol=False)
    assert named.blind("1", "Acid beta glucosidase deficiency") == "Acid beta glucosidase deficiency"
    assert named.blind("1", "Acid beta glucosidase deficiency", full_names=True) == "GENE-X deficiency"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("keratin 5", "keratin"),
        ("sodium voltage-gated channel beta subunit 3", "sodium voltage-gated channel subunit"),
        ("solute carrier family 25 member 46", "solute carrier family"),
        ("olfactory receptor, family 2, subfamily AE, member 1", "olfactory receptor, family"),
        ("interleukin-1 receptor-associated kinase 4", "interleukin receptor-associated kinase"),
        ("G protein-coupled receptor 55", "G protein-coupled receptor"),
        ("40S ribosomal protein S27a", "40S ribosomal protein"),
        ("coagulation factor VIII", "coagulation factor"),
        ("1,4-alpha-glucan branching enzyme 1", "1,4-alpha-glucan branching enzyme"),
        ("glucose-6-phosphate dehydrogenase", "glucose-6-phosphate dehydrogenase"),
        ("vitamin D receptor", "vitamin D receptor"),
        ("pinin, desmosome associated protein", "GENE-X, desmosome associated protein"),
        ("Tequila", "GENE-X"),
        ("bag of marbles", "GENE-X"),
        ("Wumping disease", "GENE-X"),
        ("catalase", "catalase"),
    ],
)
def test_a_full_name_keeps_its_kind_and_loses_its_member(name, kind):
    named = blinder([name], is_symbol=False)
    assert named.blind_name("1", name) == kind
    assert named.blind("1", f"It encodes {name}; see below") == f"It encodes {kind}; see below"


def test_a_member_goes_in_any_spelling_but_a_relative_keeps_its_own():
    text = "Keratin-1 and keratin1 pair with keratin 10"
    assert blinder(["keratin 1"], is_symbol=False).blind("1", text) == "Keratin and keratin pair with keratin 10"


def test_a_name_loses_its_member_even_if_redaction_has_changed_it():
    assert blinder(["aging factor 2"], is_symbol=False).blind_name("1", "[REDACTED] factor 2") == "[REDACTED] factor"


def genes(count, pool="worm"):
    return pl.DataFrame({"gene": [f"{pool}{n}" for n in range(count)], "pool": pool}).with_columns(symbol="gene")


def test_a_new_gene_changes_one_other_swap():
    before, after = (set(draw_swaps(genes(count), lambda *_: True).rows()) for count in (50, 51))
    assert len(before - after) == 1
    assert len({symbol for _, symbol, _ in after}) == 51


def test_a_gene_alone_in_its_pool_borrows_from_another():
    swaps = draw_swaps(pl.concat([genes(3), genes(1, "fish")]), lambda *_: True)
    assert swaps["donor"].str.starts_with("worm").all()


def test_an_unsuitable_symbol_is_passed_over():
    swaps = draw_swaps(genes(3), lambda _, symbol: symbol == "worm0")
    assert dict(swaps["gene", "donor"].rows()) == {"worm0": None, "worm1": "worm0", "worm2": "worm0"}


def test_a_full_name_is_masked_in_its_near_spellings_but_a_relative_s_is_not():
    named = blinder(["methylcrotonoyl-CoA carboxylase 1"], is_symbol=False)
    assert named.blind("1", "Methylcrotonyl CoA carboxylase 1 deficiency", full_names=True) == "GENE-X deficiency"
    assert "GENE-X" not in named.blind("1", "Methylcrotonoyl-CoA carboxylase 2 deficiency", full_names=True)


def test_a_greek_letter_in_a_full_name_does_not_mask_its_relatives():
    blinded = blinder(["\u03b1-zorbuclein"], is_symbol=False).blind("1", "alpha-zorbuclein and gamma-zorbuclein")
    assert blinded.endswith(" and gamma-zorbuclein")
    assert "alpha" not in blinded
