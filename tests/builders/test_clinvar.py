import gzip

import polars as pl
import pytest

import bioblind
from bioblind._dataset.selection import matched
from bioblind._sources.clinvar import Vocabulary, read_variants
from bioblind.redaction import hgvs
from tests.support import BLINDED, ROOT, cli, dropped, edited, keyed, manifest, report_text, rows, sample_of

SAMPLE = sample_of("clinvar")
TWO_STARS = "criteria provided, multiple submitters, no conflicts"
DEFAULTS = {
    "VariationID": "1",
    "Name": "NM_990000.1(ZORB1):c.5G>A (p.Arg2Gln)",
    "GeneSymbol": "ZORB1",
    "ClinicalSignificance": "Pathogenic",
    "ReviewStatus": TWO_STARS,
    "PhenotypeList": "not provided",
    "LastEvaluated": "Jun 29, 2010",
    "Chromosome": "1",
    "ReviewStatusOncogenicity": "-",
}


@pytest.fixture
def table(tmp_path):
    def write(*variants):
        lines = [DEFAULTS, *({**DEFAULTS, "VariationID": str(n), **row}.values() for n, row in enumerate(variants, 1))]
        (tmp_path / "variants.txt").write_text("".join("\t".join(line) + "\n" for line in lines))
        return tmp_path / "variants.txt"

    return write


def build(file, **options):
    return bioblind.build("clinvar", file.parent / "out", sources={"variants": file}, **options)


@pytest.mark.parametrize(
    ("wording", "meaning"),
    [
        ("Conflicting classifications of pathogenicity", "conflicting"),
        ("Conflicting interpretations of pathogenicity, risk factor", "conflicting"),
        ("Pathogenic, low penetrance", "pathogenic"),
        ("Pathogenic/Likely pathogenic/Pathogenic, low penetrance; other", "pathogenic"),
        ("Pathogenic; risk factor", "pathogenic"),
        ("Benign/Likely_benign|drug_response", "benign"),
        ("Uncertain significance/Uncertain risk allele", "uncertain"),
        ("VUS-high", "uncertain"),
        ("Uncertain risk allele", "other"),
        ("Pathogenic/Benign", "conflicting"),
        ("Pathogenic; spooky", None),
    ],
)
def test_classes(wording, meaning):
    assert Vocabulary().class_of(wording) == meaning


def test_the_raw_class_stays_in_the_key_and_conflicts_are_dropped(table):
    wordings = ["Pathogenic, low penetrance", "Pathogenic; risk factor", "Conflicting classifications of pathogenicity"]
    release = build(table(*({"ClinicalSignificance": wording} for wording in wordings))).path
    key = rows(release, "answers").sort("source_id")
    assert key["label", "classification", "last_evaluated"].rows() == [
        ("pathogenic", w, "2010-06-29") for w in wordings[:2]
    ]
    assert dropped(release).rows() == [("3", "conflicting", wordings[2])]


@pytest.mark.parametrize(
    ("column", "mapping"),
    [("ReviewStatus", "stars]\n'Brand new' = 3"), ("ClinicalSignificance", "classes]\n'Brand new' = 'benign'")],
)
def test_an_unknown_wording_stops_the_build_until_it_is_mapped(table, tmp_path, column, mapping):
    file = table({}, {column: "Brand new"})
    with pytest.raises(bioblind.InputError, match=rf"line 3: found 'Brand new'.*\[vocabulary\.{mapping[:5]}"):
        build(file)
    policy = tmp_path / "policy.toml"
    policy.write_text((ROOT / "redaction/policies/clinvar.toml").read_text() + f"[vocabulary.{mapping}\n")
    assert build(file, policy=policy).kept == 2


def test_an_oncogenic_call_is_counted_but_is_no_item(table):
    result = build(table({}, {"ClinicalSignificance": "-", "ReviewStatus": "-", "ReviewStatusOncogenicity": TWO_STARS}))
    assert (result.read, result.kept, result.dropped["too_few_stars"]) == (2, 1, 1)


def test_a_variant_on_two_assemblies_and_chromosomes_is_one_whatever_the_order(table):
    copies = [{"VariationID": "7", "Chromosome": name, "PhenotypeList": f"On {name}"} for name in "XYXY"]
    forward, backward = (read_variants(table(*order), Vocabulary(), 2) for order in (copies, copies[::-1]))
    assert (forward.count, forward.starred.height) == (1, 1)
    assert forward.starred.equals(backward.starred)


def test_stray_quotes_do_not_join_rows(table):
    file = table({"PhenotypeList": '"Opened'}, {}, {"PhenotypeList": 'closed"'}, {})
    assert read_variants(file, Vocabulary(), 2).starred.height == 4


def test_a_gzip_file_cut_short_writes_nothing(table, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(table(*[{}] * 500).read_bytes())[:-20])
    result = cli("build", "clinvar", "--source", f"variants={tmp_path}/cut.gz", "--out", tmp_path / "out")
    assert (result.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert "cut short" in result.stderr


def test_an_ambiguous_date_is_named(table):
    with pytest.raises(bioblind.InputError, match="line 2: found '01/02/2010', expected a date"):
        build(table({"LastEvaluated": "01/02/2010"}))


@pytest.mark.parametrize(
    ("change", "consequence"),
    [
        ("c.*12A>G", "3_prime_utr"),
        ("c.-14C>T", "5_prime_utr"),
        ("c.100+20_100+22del", "intronic"),
        ("c.100+900_101-800del", "intronic"),
        ("c.100+3A>G", "intronic"),
        ("c.-20-3A>G", "intronic"),
        ("c.100+2T>C", "splice_donor"),
        ("c.98_100+5del", "splice_donor"),
        ("c.101-1G>A", "splice_acceptor"),
        ("c.101-9_101-2del", "splice_acceptor"),
        ("c.101-5_104del", "splice_acceptor"),
        ("c.1A>G (p.Met1Val)", "start_lost"),
        ("c.3392T>C (p.Met1131Thr)", "missense"),
        ("c.10C>T (p.Gln4Ter)", "nonsense"),
        ("c.12C>T (p.Gly4=)", "synonymous"),
        ("c.10dup (p.Gln4ProfsTer9)", "frameshift"),
        ("c.300A>C (p.Ter100Cys)", "stop_lost"),
        ("c.886_*12del (p.Ala296_Ter301del)", "stop_lost"),
        ("c.896_*4del (p.Pro299_Ter301delinsXaa)", "stop_lost"),
        ("c.896_*4del", "stop_lost"),
        ("c.58_59insAGTGAGCTG (p.Ser20delinsLysTerAlaVal)", "nonsense"),
        ("c.90_91insTAAGCA (p.Leu30_Gly31insTerAla)", "nonsense"),
        ("c.10_12del (p.Gln4del)", "inframe_deletion"),
        ("c.10_11del", "frameshift"),
        ("c.10_11insAAA", "inframe_insertion"),
        ("n.71A>G", "non_coding_transcript"),
        ("c.10G>T", "undetermined"),
        ("c.(?_-1)_(12+1_13-1)del", "undetermined"),
    ],
)
def test_consequences(change, consequence):
    variants = pl.DataFrame({"name": [f"NM_990000.1(ZORB1):{change}"]}).select(hgvs.parse_hgvs(pl.col("name")))
    assert hgvs.consequences(variants).item() == consequence


def test_conditions_are_per_gene_and_redacted_and_no_blinded_config_shows_one(built):
    shown = dict(keyed(built("clinvar"), "main")["group", "condition"].unique().rows())
    assert (shown["ZORB1"], shown["SNEV7"]) == ("Zorbitol kinase deficiency", "")
    assert shown["WUMP4"] == "[REDACTED] familial wumping, type 2"
    for config in BLINDED:
        assert set(rows(built("clinvar"), config)["condition"]) == {""}


def variants_of(genes):
    """Genes with a missense variant of each class, and thirty more with one variant each."""
    classes = ["Pathogenic", "Benign", "Uncertain significance"]
    kinds = [(f"ZZ{gene}", wording) for gene in range(genes) for wording in classes]
    kinds += [(f"YY{gene}", classes[gene % 3]) for gene in range(30)]
    return [
        {"Name": f"NM_990000.1({gene}):c.{n}G>A (p.Arg{n}Gln)", "GeneSymbol": gene, "ClinicalSignificance": wording}
        for n, (gene, wording) in enumerate(kinds, start=2)
    ]


def test_matched_is_balanced_within_each_gene(table):
    result = build(table(*variants_of(genes=100)))
    key = rows(result.path, "answers", "matched")
    assert key.height == 300
    assert set(key.group_by("group").agg(pl.col("label").n_unique())["label"]) == {3}
    assert "matched by consequence missense 300" in report_text(result.path)


def test_with_too_few_such_genes_matched_is_balanced_across_genes_and_says_so(table):
    result = build(table(*variants_of(genes=10)))
    assert result.splits["matched"] == 60
    assert manifest(result.path)["subsets"]["matched"]["matched_on"] == ["consequence"]
    assert (
        "this input allows 30. So matched is balanced within consequence alone"
        in (result.path / "README.md").read_text()
    )


def test_what_each_config_shows(table):
    release = build(
        table({"Name": "NM_990000.1(MET):c.3392T>C (p.Met1131Thr)", "PhenotypeList": "MET-related cancer"})
    ).path

    def entry(config):
        return rows(release, config)["prompt"].item().partition("\n\nGene: ")[2].split("\n")

    change = ["Protein change: p.Met1131Thr", "Variant type: single nucleotide variant"]
    assert entry("main") == ["MET", "Coding change: NM_990000.1:c.3392T>C", *change, "Condition: MET-related cancer"]
    assert entry("main_evidence")[:6] == [*entry("main"), "Consequence: missense"]
    assert entry("counterfactual") == ["GENE-X", "Coding change: c.3392T>C", *change]
    assert entry("counterfactual_strict") == [
        *("GENE-X", "Coding change: c.?T>C", "Protein change: p.Met?Thr", change[1], "Consequence: missense")
    ]


def test_questions_and_tiers_do_not_depend_on_labels(built, tmp_path):
    flipped = edited(SAMPLE / "variant_summary.txt", tmp_path / "v.txt", ("\tBenign\t", "\tPathogenic\t"))
    other = bioblind.build("clinvar", tmp_path / "out", snapshot=SAMPLE, sources={"variants": flipped}).path
    assert all(
        rows(other, name).equals(rows(built("clinvar"), name)) for name in ("main_evidence", "counterfactual_swapped")
    )
    assert rows(other, "answers")["tier"].equals(rows(built("clinvar"), "answers")["tier"])


def test_new_stars_or_a_new_class_do_not_make_a_variant_new(built):
    key = rows(built("clinvar"), "answers").filter(pl.col("source_id").is_in([f"9900000{n}" for n in (2, 3, 4)]))
    assert key["public_after"].to_list() == [None] * 3


def test_options_reach_the_builder_and_the_rebuild(tmp_path):
    arguments = ("build", "clinvar", "--snapshot", SAMPLE, "--out", tmp_path / "out")
    assert "min_stars" in cli(*arguments, "--min-stars", "1").stderr
    assert cli(*arguments, "--min-stars", "3", "--matched-size=4").exit_code == 0
    assert manifest(tmp_path / "out")["options"] == {"min_stars": 3, "matched_size": 4, "crowd": 10}
    assert set(rows(tmp_path / "out", "answers")["tier"]) == {"expert_panel"}
    assert bioblind.rebuild(tmp_path / "out", tmp_path / "again").passed


def test_matching_is_capped_keeps_rare_strata_and_spreads_over_groups():
    items = pl.DataFrame(
        [
            (kind, label, "big" if n > 3 else str(n))
            for kind, size in (("common", 50), ("rare", 1))
            for label in "ab"
            for n in range(size)
        ],
        ["kind", "label", "group"],
        orient="row",
    ).with_row_index("source_id")
    chosen = items.filter(matched(items, ["kind"], ["a", "b"], most=13))
    assert sorted(chosen.group_by("kind", "label").len()["len"]) == [1, 1, 5, 5]
    assert not chosen.drop("source_id").is_duplicated().any()
