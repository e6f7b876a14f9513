"""Recipes. The genes are those of the synthetic CellAge sample, unless a test says that they are real."""

import hashlib

import polars as pl
import pytest
import tomli_w
from markdown_it import MarkdownIt

import bioblind
from tests.support import ROOT, cli, crowd_sizes, dropped, keyed, manifest, report, rows, sample_of

SAMPLE = sample_of("cellage")
HGNC = SAMPLE / "hgnc_complete_set.txt"
RECIPE = {"name": "glow", "question": "Does it glow?", "gene": "Symbol", "label": "Glows", "text": ["Notes"]}
WITH_GO = {"hgnc": HGNC, "annotations": SAMPLE / "gene2go.tsv", "ontology": SAMPLE / "go-basic.obo"}


def is_heads(text):
    return hashlib.sha256(text.encode()).digest()[0] % 2 == 0


def known_genes():
    genes = pl.read_csv(HGNC, separator="\t")["symbol", "name", "alias_symbol"].rows()
    return [
        {
            "Symbol": symbol,
            "Glows": "yes" if is_heads(symbol) else "no",
            "Notes": f"{alias} is {name}. It is luminous.",
            "Fin": at % 2,
        }
        for at, (symbol, name, alias) in enumerate(genes)
    ]


@pytest.fixture
def build(tmp_path):
    def built(table, sources=None, **recipe):
        pl.DataFrame(table).write_csv(tmp_path / "table.csv")
        (tmp_path / "recipe.toml").write_text(
            tomli_w.dumps(
                {key: value for key, value in (RECIPE | {"aliases": []} | recipe).items() if value is not None}
            )
        )
        sources = {"table": tmp_path / "table.csv", **(sources or {})}
        return bioblind.build(tmp_path / "recipe.toml", tmp_path / "out", sources=sources)

    return built


def test_a_recipe_gives_a_whole_release_that_does_not_need_it(build, tmp_path, hub):
    built = build(known_genes(), WITH_GO, redact=["luminous"], match_on=["Fin"], licence="CC BY 4.0")
    assert built.configs == [
        *(
            "main",
            "counterfactual",
            "counterfactual_swapped",
            "symbol_only",
            "main_coarse",
            "counterfactual_coarse",
            "answers",
        )
    ]
    assert list(built.splits) == ["test", "matched"]
    assert (
        keyed(built.path, "counterfactual").filter(gene_key="ZBK1")["notes"].item()
        == "GENE-X is zorbitol kinase. It is [REDACTED]."
    )
    assert crowd_sizes(built.path).min() >= 10

    (tmp_path / "recipe.toml").unlink()
    assert bioblind.rebuild(built.path, tmp_path / "again").passed
    assert bioblind.diff(built.path, tmp_path / "again").bump == "none"
    assert bioblind.spotcheck_export(built.path, tmp_path / "sheet.csv").items == 30
    assert bioblind.run(built.path, "a/b", tmp_path / "run", dry_run=True).items == built.splits["matched"]
    bioblind.publish(built.path, "lab/glow", with_snapshot=True)
    keyed(built.path, "main").select("id", prediction="label").write_csv(tmp_path / "key.csv")
    assert bioblind.score("lab/glow@1.0.0", tmp_path / "key.csv").configs["main"]["accuracy"] == 1


def test_without_a_catalogue_only_the_given_names_are_masked_and_the_card_says_so(build):
    table = [{"Symbol": "ZQ1", "Also": "Q1, zorbin", "Glows": "yes", "Notes": "Zq1p, Q1, zorbin or ZZ9"}]
    release = build([*table, {**table[0], "Symbol": "ZQ2", "Glows": "No", "Notes": "dark"}], aliases=["Also"]).path
    assert set(rows(release, "counterfactual")["notes"]) == {"GENE-X, GENE-X, GENE-X or ZZ9", "dark"}
    assert "only the given names are masked" in (release / "README.md").read_text()
    assert manifest(release)["name_test"][-1]["config"] == "symbol_only"


def test_gene_info_is_a_catalogue_too(build, tmp_path):
    (tmp_path / "gene_info").write_text(
        "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdescription\tOther_designations\n"
        "6239\t1\tzorb-1\t-\tzz-1|yy-2\tzorb kinase 1\tbramble\n6239\t2\tzorb-2\t-\t-\t-\t-\n"
    )
    table = [
        {"Symbol": "yy-2", "Glows": "a", "Notes": "ZZ-1, or zorb kinase 1"},
        {"Symbol": "2", "Glows": "b", "Notes": "x"},
    ]
    items = keyed(build(table, {"gene_info": tmp_path / "gene_info"}).path, "counterfactual")
    assert dict(items["gene_key", "notes"].rows()) == {"zorb-1": "GENE-X, or zorb kinase", "zorb-2": "x"}


def test_a_faulty_row_is_dropped_with_its_reason(build):
    first, second, third, fourth, *rest = known_genes()
    faulty = [
        first,
        {**second, "Glows": "no" if second["Glows"] == "yes" else "yes"},
        {**first, "Symbol": "NOPE9"},
        {**third, "Notes": " "},
        {**fourth, "Glows": "maybe"},
    ]
    built = build([first, second, *rest, *faulty], {"hgnc": HGNC}, labels={"YES": "bright", "no": "dark"})
    assert dict(dropped(built.path)["source_id", "reason"].rows()) == {
        first["Symbol"]: "duplicate",
        second["Symbol"]: "conflicting_labels",
        "NOPE9": "unknown_gene",
        third["Symbol"]: "empty_text",
        fourth["Symbol"]: "other_label",
    }
    assert set(rows(built.path, "answers")["label"]) == {"bright", "dark"}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"label": "Glow"}, "'Glow' .a column named by the key `label`; the nearest is 'Glows'"),
        ({"text": ["Note"]}, "the key `text`; the nearest is 'Notes'"),
        ({"texts": ["Notes"]}, "texts is not a known key .the nearest is text"),
        ({"text": ["Glows"]}, "text names the label's column"),
        ({"labels": {"1": "a", "2": "b"}}, "the key `labels` maps '1', '2', expected values of the column 'Glows'"),
        ({"redact_by": "line"}, "redact_by: Input should be 'word' or 'sentence'"),
        ({"name": "../up"}, "name: String should match"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(build, mistake, message):
    with pytest.raises(bioblind.InputError, match=message):
        build(known_genes(), **mistake)


def test_a_recipe_s_text_stays_text(build):
    nasty = "<b>$gene</b> $$ {{ 1 }} ``` [a](http://example.org)"
    table = [{**row, nasty: row["Notes"]} for row in known_genes()]
    built = build(table, question=nasty, text=[nasty], labels={"yes": nasty, "no": "$texts"}, citation=nasty)
    prompt = rows(built.path, "main")["prompt"][0]
    assert (prompt.count(nasty), prompt.count('"$texts"')) == (3, 1)
    card = MarkdownIt("commonmark").enable("table").render((built.path / "README.md").read_text())
    for page in (card, built.report.read_text()):
        assert "<b>$" not in page
        assert 'href="http://example.org' not in page


def planted(sentences):
    """Two hundred genes. `sentences` gives the texts of the two classes."""
    symbols = [f"ZQ{number}" for number in range(200)]
    return [
        {"Symbol": symbol, "Glows": str(is_heads(symbol)), "Notes": sentences[is_heads(symbol)].format(symbol)}
        for symbol in symbols
    ]


@pytest.mark.parametrize(
    ("sentences", "control", "remedy"),
    [
        (["A fin. It is luminous.", "A fin. It is luminous, so luminous."], "redaction", "redact_by"),
        (["A fin. A luminous one it is.", "A fin. A one it is luminous."], "redaction_place", "redact_by"),
        (["A fin. See {0}.", "A fin. See {0} {0}."], "gene_mask", "blind_by"),
    ],
)
def test_masks_that_give_the_label_away_stop_the_build_and_the_remedy_cures_it(build, sentences, control, remedy):
    kept = "A fin that is long, thin and pale."
    sentences = [sentence.replace("A fin.", kept) for sentence in sentences]
    with pytest.raises(bioblind.CheckError, match=f'{control}\\w* should carry no signal.*set {remedy} = "sentence"'):
        build(planted(sentences), redact=["luminous"])
    built = build(planted(sentences), redact=["luminous"], **{remedy: "sentence"})
    assert (built.kept, set(rows(built.path, "counterfactual")["notes"])) == (200, {kept})


def test_masks_that_say_nothing_pass(build):
    table = planted(["A fin.", "A fin."])
    table = [{**row, "Notes": row["Notes"] + " It is luminous." * (at % 3)} for at, row in enumerate(table)]
    assert "redaction_count" in report(build(table, redact=["luminous"]).path)["splits"]["test"]["mask_controls"]


def test_the_example_recipe_builds_from_clingen_s_real_table(shared, tmp_path):
    sources = {
        "table": "assays/ClinGen_gene_curation_list_GRCh38.2026-02.tsv",
        "hgnc": "human/hgnc_complete_set.2024-10.txt.gz",
        "summaries": "human/gene_summary.2022-10.tsv.gz",
    }
    arguments = [word for role, file in sources.items() for word in ("--source", f"{role}={shared}/data/{file}")]
    assert cli("build", ROOT / "examples/haploinsufficiency.toml", *arguments, "--out", tmp_path / "out").exit_code == 0
    assert manifest(tmp_path / "out")["funnel"]["kept"] == 1076
    assert not rows(tmp_path / "out", "main")["summary"].str.contains("(?i)haploinsuff|recessive|REDACTED").any()


def test_a_colour_code_does_not_hide_a_name(build):
    table = [gene | {"Notes": f"\x1b[32m{gene['Symbol']}\x1b[0m binds tin."} for gene in known_genes()]
    assert set(rows(build(table).path, "counterfactual")["notes"]) == {"GENE-X binds tin."}


def test_without_a_source_of_names_the_recipe_must_speak_of_aliases(build):
    with pytest.raises(bioblind.InputError, match=r"would stay in the blinded text.*aliases = \[\]"):
        build(known_genes(), aliases=None)
    assert build(known_genes(), {"hgnc": HGNC}, aliases=None).kept == len(known_genes())


def with_two_treatments():
    """Each gene twice, with opposite labels."""
    return [
        {**gene, "Done": done, "Glows": str(is_heads(gene["Symbol"]) == (done == "knockout")), "Key": f"{at}{done[0]}"}
        for at, gene in enumerate(known_genes())
        for done in ("knockout", "overexpression")
    ]


def test_a_context_stands_in_every_config_and_its_crowds_are_whole(build):
    built = build(with_two_treatments(), WITH_GO, context="Done")
    assert built.kept == 2 * len(known_genes())
    assert "ZBK1 | knockout" in rows(built.path, "answers")["source_id"]
    for config in built.configs[:-1]:
        assert rows(built.path, config)["prompt"].str.contains("\nDone: (knockout|overexpression)").all()
    assert crowd_sizes(built.path).min() >= 10


def test_a_coarse_pair_that_lacks_a_part_of_the_question_stops_the_build(build):
    with pytest.raises(bioblind.CheckError, match=r"main_coarse gives one prompt to items.*`context`"):
        build(with_two_treatments(), WITH_GO, id="Key", text=["Done", "Notes"])


def test_a_rare_context_leaves_no_coarse_pair(build):
    table = with_two_treatments()
    built = build([*table, table[0] | {"Done": "rescue"}], WITH_GO, context="Done")
    assert "10 genes in each context, which 'rescue' lacks" in built.left_out[0]


@pytest.mark.parametrize(
    ("columns", "first_id"),
    [("Done", "ZBK1 | knockout"), (["Symbol", "Done"], "ZBK1 | knockout"), ("Key", "ZBK1 | 0k")],
)
def test_an_id_tells_apart_the_items_of_one_gene(build, columns, first_id):
    built = build(with_two_treatments(), id=columns, text=["Done", "Notes"])
    assert (built.kept, "symbol_only" in built.configs) == (2 * len(known_genes()), False)
    assert first_id in rows(built.path, "answers")["source_id"]


def test_a_build_that_would_lose_most_rows_says_why(build):
    with pytest.raises(bioblind.InputError, match=r"Only 0 of \d+ usable rows.*contradict another.*`context`"):
        build(with_two_treatments())


@pytest.mark.parametrize(
    ("labels", "missing"),
    [(["yes", "no"], ["NA", "#N/A", "?", "nan", "None", "-", "#VALUE!"]), (["+", "-", "none"], ["n/a", "NULL"])],
)
def test_a_mark_for_a_missing_value_is_no_class(build, labels, missing):
    table = [gene | {"Glows": label} for gene, label in zip(known_genes(), [*labels, *missing], strict=False)]
    built = build(table)
    assert (set(rows(built.path, "answers")["label"]), built.dropped["unlabelled"]) == (set(labels), len(missing))


def test_an_exact_synonym_beats_a_symbol_in_another_case(build, tmp_path):
    genes = ["1\tzor\t-\t-", "2\tmZor\t-\tZor|zk", "3\tZk\t-\t-", "4\tq\t-\tzk", "5\tQ\t-\t-", "6\tWimb\t-\t-"]
    header = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdescription\tOther_designations\n"
    (tmp_path / "gene_info").write_text(header + "".join(f"7227\t{gene}\t-\t-\n" for gene in genes))
    given = ["Zor", "zk", "q", "Q", "WIMB"]
    table = [{"Symbol": symbol, "Glows": "ab"[at % 2], "Notes": "A fin"} for at, symbol in enumerate(given)]
    release = build(table, {"gene_info": tmp_path / "gene_info"}).path
    assert set(rows(release, "answers")["gene"]) == {"mZor", "q", "Q", "Wimb"}
    assert dropped(release).rows() == [("zk", "ambiguous_gene", "zk")]
    assert set(rows(build(table).path, "answers")["gene"]) == set(given)


def test_texts_that_often_spell_their_label_stop_a_recipe_that_redacts_nothing(build):
    table = [
        row | {"Notes": f"It is {row['Glows'] if at % 2 else 'a fin'}."} for at, row in enumerate(planted(["", ""]))
    ]
    with pytest.raises(bioblind.CheckError, match="The texts spell their labels"):
        build(table)
    assert build([row | {"Notes": f"It is {at % 2 == 0}."} for at, row in enumerate(table)]).kept == 200


def test_remove_leaves_no_mark(build):
    table = planted(["A long thin fin (PS3), pale [BP4, BP7].", "A long thin fin, pale (PM2_Supporting)."])
    built = build(table, remove=[r"\b[PB][SMP]\d(_\w+)?"])
    assert set(rows(built.path, "main")["notes"]) == {"A long thin fin, pale."}


def test_a_pattern_that_is_none_is_refused(build):
    with pytest.raises(bioblind.InputError, match="remove"):
        build(planted(["A fin.", "A fin."]), remove=["(PS3"])


def test_where_drops_the_other_rows_with_a_reason(build):
    built = build(known_genes(), where={"Fin": 1})
    assert (built.kept, built.dropped["not_selected"]) == (len(known_genes()) // 2, (len(known_genes()) + 1) // 2)
    with pytest.raises(bioblind.InputError, match="asks for '7' in the column 'Fin', which no row has"):
        build(known_genes(), where={"Fin": 7})


def test_a_build_that_loses_most_of_its_text_stops(build):
    table = planted(["A fin. It is a luminous one by night."] * 2)
    with pytest.raises(bioblind.CheckError, match="Only 22% of the texts' words"):
        build(table, redact=["luminous"], redact_by="sentence")


def test_a_phrase_that_goes_with_one_label_stops_the_build_unless_it_is_evidence(build):
    table = planted(["A pale fin.", "A pale fin."])
    for at, row in enumerate(table):
        row["Notes"] += " It shines." if row["Glows"] == "True" and at % 2 else ""
    with pytest.raises(bioblind.CheckError, match=r"'fin it' with True.*`remove`.*`evidence`"):
        build(table)
    assert build(table, evidence=["It shines"]).kept == 200


def test_a_phrase_that_only_leans_to_one_label_passes(build):
    table = planted(["A pale fin.", "A pale fin."])
    for at, row in enumerate(table):
        row["Notes"] += " It shines." if at % (2 if row["Glows"] == "True" else 10) == 0 else ""
    assert report(build(table).path)["checks"]["No phrase nearly always goes with one label"]


def test_a_variant_loses_its_changes_and_ids_but_another_keeps_its_own(build):
    table = [
        {
            "Symbol": f"NM_000001.2(ZQ1):c.{3 * at}A>G",
            "Glows": str(is_heads(str(at))),
            "Notes": f"NM_000001.2:c.{3 * at}A>G (p.Lys{at}Arg), or K{at}R, lies near c.2T>C (PMID: 1234567; rs12345).",
        }
        for at in range(100, 160)
    ]
    built = build(table, entity="variant")
    assert set(rows(built.path, "counterfactual")["notes"]) == {"VARIANT-X, or VARIANT-X, lies near c.2T>C."}


def test_a_preview_shows_the_prompts_of_a_build_and_writes_nothing(build, tmp_path):
    release = build(known_genes(), {"hgnc": HGNC}, redact=["luminous"]).path
    before = set(tmp_path.iterdir())
    shown = bioblind.preview(tmp_path / "recipe.toml", 4, sources={"table": tmp_path / "table.csv", "hgnc": HGNC})
    assert sorted(item["label"] for item in shown) == ["no", "no", "yes", "yes"]
    for config in ("main", "counterfactual"):
        assert {item[config] for item in shown} <= set(rows(release, config)["prompt"])
    assert set(tmp_path.iterdir()) == before


def test_a_recipe_alone_makes_clingen_s_real_evidence_readable_without_its_verdicts(shared, tmp_path):
    table = shared / "data/clingen/erepo.2024-04.converted.txt.gz"
    release = bioblind.build(ROOT / "examples/clingen.toml", tmp_path / "out", sources={"table": table}).path
    texts = rows(release, "counterfactual")["summary_of_interpretation"]
    assert texts.len() > 3900
    assert texts.str.count_matches(r"\w+").mean() > 80
    assert not texts.str.contains(r"(?i)\bclassified|in summary|\b(PVS1|PM2|BA1)|NM_\d|REDACTED").any()
