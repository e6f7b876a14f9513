"""GenAge build 21. The checks here use plain regular expressions, and none of bioblind's matchers."""

import gzip
import json
import os
import random
import re

import polars as pl
import pytest

import bioblind
from tests.support import BLINDED, ROOT, cli, crowd_sizes, dropped, in_own_process, keyed, manifest, report, rows

TABLE = "data/genage/genage_models.build21.csv"


@pytest.fixture(scope="module")
def records(shared):
    with gzip.open(shared / "data/ncbi/gene_records.genage-genes.2026-05.jsonl.gz") as lines:
        return {str(record["gene_id"]): record for record in map(json.loads, lines)}


def test_the_published_rules_keep_the_published_rows(shared, tmp_path):
    policy = ROOT / "redaction/policies/genage-published.toml"
    result = bioblind.build("genage", tmp_path / "out", snapshot=shared / "snapshots/genage.toml", policy=policy)
    filters = ["no_entrez_id", "no_function_terms", "sparse_text", "high_redaction_density"]
    gone = dropped(result.path).filter(pl.col("reason").is_in(filters))["source_id"]
    table = pl.read_csv(shared / TABLE, infer_schema=False).filter(~pl.col("GenAge ID").is_in(gone.to_list()))
    assert set(table["GenAge ID"]) == set((shared / "data/genage/published_eval.kept_ids.txt").read_text().split())
    counts = dict(table["longevity influence"].value_counts().rows())
    assert [counts[label] for label in ("Anti-Longevity", "Pro-Longevity", "Unclear")] == [878, 482, 26]
    # The scan has its own lexicon, so it sees what that word list misses.
    assert "methuselah" in " ".join(dropped(result.path).filter(reason="scan_label_terms")["detail"])


def test_every_row_is_accounted_for(real_genage):
    funnel = manifest(real_genage)["funnel"]
    assert (funnel["read"], funnel["kept"]) == (2205, 1375)
    assert len({*rows(real_genage, "answers")["source_id"], *dropped(real_genage)["source_id"]}) == 2205
    assert dict(dropped(real_genage)["reason"].value_counts().rows()) == {
        reason: count for reason, count in funnel["dropped"].items() if count
    }


@pytest.mark.parametrize("config", BLINDED)
def test_no_blinded_entry_names_its_gene(real_genage, records, config):
    for item in keyed(real_genage, config).iter_rows(named=True):
        record = records[item["group"]]
        entry = item["prompt"].partition("\nGene: ")[2].replace("GENE-X", "")
        for alias in filter(None, [item["gene_key"], record["symbol"], record["locus_tag"], *record["synonyms"]]):
            is_an_enzyme = re.fullmatch("[A-Za-z][a-z]{3,}ase", alias)
            if not is_an_enzyme and (len(alias) > 2 or not (alias.isalpha() or alias.isdigit())):
                assert not re.search(rf"(?i)(?<![a-z0-9]){re.escape(alias)}p?(?![a-z0-9])", entry), (
                    alias,
                    entry,
                )


@pytest.mark.parametrize("config", ["main", *BLINDED])
def test_no_description_has_lifespan_language(real_genage, config):
    language = r"(?i)longev|life.?span|\bage?ing|\bage\b|senesc|surviv|death|mortal|dauer|klotho|methus|not dead"
    assert rows(real_genage, config).filter(pl.col("description").str.contains(language))["gene"].to_list() == []


def test_innocent_words_survive_wherever_they_occur(real_genage, records):
    words = [
        "damage",
        "lineage",
        "voltage",
        "collagen",
        "cleavage",
        "packaging",
        "DEAD",
        "G protein",
        "2Fe-2S",
    ]
    seen = set()
    for item in keyed(real_genage, "counterfactual").iter_rows(named=True):
        record = records[item["group"]]
        original = json.dumps([record["full_name"], record["protein_names"], record["go_function"]])
        for word in filter(original.__contains__, words):
            seen.add(word)
            assert word in item["description"]
    assert seen >= {"damage", "voltage", "collagen", "DEAD", "G protein"}


def test_the_organism_is_a_shortcut_on_test_but_not_on_matched(real_genage):
    splits = report(real_genage)["splits"]
    assert splits["test"]["shortcuts"]["majority"]["accuracy"] == pytest.approx(874 / 1375)
    assert splits["test"]["shortcuts"]["organism"]["accuracy"] == pytest.approx(0.70, abs=0.01)
    assert splits["matched"]["shortcuts"]["organism"]["accuracy"] == pytest.approx(0.5, abs=0.02)
    counts = rows(real_genage, "answers", "matched").group_by("organism", "label").len()
    assert (
        counts.group_by("organism")
        .agg(pl.len() == 2, equal=pl.col("len").n_unique() == 1)
        .drop("organism")
        .to_numpy()
        .all()
    )


def test_the_coarse_pair_hides_the_gene_from_a_memoriser_and_keeps_the_evidence(real_genage):
    assert crowd_sizes(real_genage).min() >= 10
    matched = report(real_genage)["splits"]["matched"]
    coarse = matched["blinding"]["counterfactual_coarse"]
    assert coarse["prompts"] >= 80
    assert coarse["readers"]["memoriser"] < coarse["readers"]["whole_source"] < 0.63
    assert coarse["readers"]["honest"] == pytest.approx(matched["shortcuts"]["honest_reader"]["accuracy"], abs=0.03)
    assert "cannot detect memory" in matched["blinding"]["counterfactual"]["meaning"]


def test_the_words_are_the_baseline_on_matched(real_genage):
    assert report(real_genage)["splits"]["matched"]["shortcuts"]["bag_of_words"]["accuracy"] > 0.58


def test_no_function_term_reads_as_the_gene_s_activity(real_genage):
    assert not rows(real_genage, "counterfactual")["description"].str.contains("GENE-X activity").any()


def test_row_order_and_threads_do_not_change_the_digest(shared, real_genage, records, tmp_path):
    header, *lines = (shared / TABLE).read_text().splitlines()
    shuffle = random.Random(0).sample
    (tmp_path / "table.csv").write_text("\n".join([header, *shuffle(lines, len(lines))]))
    (tmp_path / "records.jsonl").write_text("\n".join(map(json.dumps, shuffle([*records.values()], len(records)))))
    done = in_own_process(
        *(
            "build",
            "genage",
            "--snapshot",
            shared / "snapshots/genage.toml",
            "--out",
            tmp_path / "out",
            "--json",
        ),
        *("--source", f"genage={tmp_path}/table.csv", "--source", f"gene_records={tmp_path}/records.jsonl"),
        env={**os.environ, "POLARS_MAX_THREADS": "4", "OMP_NUM_THREADS": "2", "PYTHONHASHSEED": "7"},
    )
    assert json.loads(done.stdout)["digest"] == manifest(real_genage)["digest"]


def test_the_bulk_snapshot_builds(shared, built):
    release = built("genage", shared / "snapshots/genage-bulk.toml")
    assert manifest(release)["funnel"]["kept"] > 600
    assert not rows(release, "counterfactual")["description"].str.contains("(?i)cherrio|cheerio").any()


def test_the_human_table_is_refused_by_name(shared, tmp_path):
    human = shared / "data/genage/genage_human.build21.csv"
    snapshot = shared / "snapshots/genage.toml"
    result = cli("build", "genage", "--snapshot", snapshot, "--source", f"genage={human}", "--out", tmp_path / "o")
    assert result.exit_code == 2
    assert "'longevity influence'" in result.stderr
    assert "genage_models.csv" in result.stderr
