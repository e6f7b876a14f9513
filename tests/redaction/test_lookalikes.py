"""Look-alikes and siblings. The genes are invented, unless a test takes a real release."""

import polars as pl
import pytest

import bioblind
from bioblind import _items
from bioblind._dataset.selection import sibling_pairs
from bioblind._evaluation.scoring.questions import chosen_items
from bioblind._release.reader import Release
from bioblind.authoring import Blinder, BlindingPolicy, draw_lookalikes
from tests.support import GENAGE_SAMPLE, keyed, rows


def drawn(own, other, aliases=(), **differing):
    common = {"taxon": 1, "kind": "protein-coding", "is_unnamed": False, "is_listed": False}
    genes = [
        {"gene": "1", "symbol": own[0], "name": own[1], **common},
        {"gene": "2", "symbol": other[0], "name": other[1], **common, **differing},
    ]
    blinder = Blinder(pl.DataFrame({"gene": "1", "name": [own[0], *aliases], "is_symbol": True}), BlindingPolicy())
    return draw_lookalikes(pl.Series(["1"]), pl.DataFrame(genes), blinder)["lookalike"].item()


@pytest.mark.parametrize(
    ("own", "other", "is_alike"),
    [
        (("zcy-28", "Receptor-type zorbase zcy-28"), ("zcy-15", "Probable receptor-type zorbase zcy-15"), True),
        (("Zpara", "zorb receptor alpha"), ("Zparg", "zorb receptor gamma"), True),
        (("zep-1", "Transcription factor zep-1"), ("quin-26", "Transcription factor quin-26"), False),
        (("zaf-2", "Zorb receptor"), ("zaf-9", "Wump hydroxylase"), False),
        (("Zlc25a4", "zorb carrier family 25 member 4"), ("Zlc6a4", "zorb carrier family 6 member 4"), False),
        (("zin-14", "Protein zin-14"), ("zin-41", "Protein zin-41"), False),
        (("zet-1", "hypothetical protein"), ("zet-2", "hypothetical protein"), False),
        (("ZIM1", "Zim1p"), ("ZIM9", "Zim9p"), False),
        (("zir-14", "zir-14 stem loop"), ("zir-9", "zir-9 stem loop"), False),
        (("zyk-3", "ZYtoKinesis defect"), ("zyk-4", "ZYtoKinesis defect"), False),
        (("ZIP1", "ZORB interacting protein 1"), ("ZIP2", "ZORB interacting protein 2"), False),
        (("ZMEM1", "transmembrane protein 1"), ("ZMEM2", "transmembrane protein 2"), False),
        (("znx-8", "Zinnexin-8"), ("znx-17", "Zinnexin-17"), True),
        (("zyl-1", "ZLC domain-containing protein;Zorb synthase zyl-1"), ("zyl-2", "Zorb synthase zyl-2"), True),
        (("zyl-1", "Protein zyl-1;Zorb synthase"), ("zyl-2", "Protein zyl-2;Wump kinase"), False),
    ],
)
def test_a_look_alike_has_the_stem_and_the_meaning(own, other, is_alike):
    assert drawn(own, other) == (other[0] if is_alike else None)


@pytest.mark.parametrize("bar", [{"is_listed": True}, {"taxon": 2}, {"kind": "pseudo"}, {"aliases": ["ZQA2"]}])
def test_a_listed_gene_another_organism_s_or_an_alias_is_no_look_alike(bar):
    assert drawn(("ZQA1", "zorbase 1"), ("ZQA2", "zorbase 2")) == "ZQA2"
    assert drawn(("ZQA1", "zorbase 1"), ("ZQA2", "zorbase 2"), **bar) is None


def test_of_names_that_ncbi_joins_both_genes_show_the_one_that_they_share():
    names = ["ZLC domain-containing protein;Zorb synthase zyl-1", "Zorb synthase zyl-2;Protein zyl-2"]
    genes = pl.DataFrame({"gene": ["1", "2"], "symbol": ["zyl-1", "zyl-2"], "name": names, "is_listed": [True, False]})
    genes = genes.with_columns(taxon=1, kind=pl.lit("protein-coding"), is_unnamed=False)
    blinder = Blinder(pl.DataFrame({"gene": ["1"], "name": "zyl-1", "is_symbol": True}), BlindingPolicy())
    shown = draw_lookalikes(genes["gene"].head(1), genes, blinder)["own_name", "lookalike_name"]
    assert shown.row(0) == ("Zorb synthase zyl-1", "Zorb synthase zyl-2")


def test_few_real_pairs_are_unrelated_and_most_close_ones_stay(shared, lookalike_genage):
    judged = pl.read_csv(shared / "data/replies/genage-lookalikes.model-labelled.csv")
    pairs = keyed(lookalike_genage, "main_coarse", "matched").select("gene", "lookalike")
    remaining = dict(judged.join(pairs, on=["gene", "lookalike"], how="semi")["kind"].value_counts().rows())
    assert remaining["unrelated"] <= 15
    assert remaining["close"] >= 180


def test_real_look_alikes_are_not_in_genage_and_change_only_the_identity(shared, lookalike_genage):
    named, alike, nameless = (
        keyed(lookalike_genage, name) for name in ("main_coarse", "counterfactual_lookalike", "counterfactual_coarse")
    )
    has_one = named["lookalike"].is_not_null()
    assert named["organism", "description"].equals(alike["organism", "description"])
    assert alike.filter(~has_one)["prompt"].equals(nameless.filter(~has_one)["prompt"])
    listed = pl.read_csv(shared / "data/genage/genage_models.build21.csv")
    assert alike.join(listed, left_on=["gene", "organism_key"], right_on=["symbol", "organism"]).is_empty()


def test_labels_play_no_part_in_look_alikes_or_crowds(built, tmp_path):
    table = (GENAGE_SAMPLE / "genage_models.csv").read_text()
    (tmp_path / "flipped.csv").write_text(
        table.replace("Pro-", "Was-").replace("Anti-", "Pro-").replace("Was-", "Anti-")
    )
    flipped = bioblind.build(
        "genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, sources={"genage": tmp_path / "flipped.csv"}
    )
    assert rows(flipped.path, "counterfactual_lookalike").equals(rows(built("genage"), "counterfactual_lookalike"))


def test_a_family_with_two_prompts_stops_the_build(tmp_path, monkeypatch):
    arrange = _items._arrange
    monkeypatch.setattr(
        _items, "_arrange", lambda *given, **named: arrange(*given, **named).with_columns(family=pl.lit("one"))
    )
    with pytest.raises(bioblind.CheckError, match="the items of 1 families do not share one prompt"):
        bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, options={"crowd": 2})


@pytest.mark.parametrize(
    ("labels", "pairs"), [("ab", 1), ("aaab", 1), ("aabbcc", 3), ("aaabc", 2), ("abc", 1), ("aa", 0)]
)
def test_as_many_siblings_are_paired_as_can_be(labels, pairs):
    items = pl.DataFrame({"label": list(labels), "family": "f"})
    found = items.with_columns(pair=sibling_pairs(items)).drop_nulls().group_by("pair").agg("label")
    assert [len(set(pair)) for pair in found["label"]] == [2] * pairs


def test_matched_and_samples_keep_siblings_together(lookalike_genage):
    decided = rows(lookalike_genage, "answers").filter(pl.col("label") != "unclear")
    key = rows(lookalike_genage, "answers", "matched")
    key = key.with_columns(pair=sibling_pairs(key))
    assert key["pair"].count() == sibling_pairs(decided).count()
    sample = key.filter(pl.col("item_id").is_in(chosen_items(Release.open(lookalike_genage), "matched", 200).implode()))
    assert set(sample["label"].unique_counts()) == {100}
    assert sample["pair"].drop_nulls().unique_counts().to_list() == [2] * 6
