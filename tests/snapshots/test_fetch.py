import gzip
import hashlib
import json
import os
import re
import shutil
import subprocess
import time
import tomllib
from dataclasses import replace
from itertools import pairwise

import pytest

import bioblind
from bioblind._snapshots import eutils
from bioblind._snapshots.gathering import gather
from bioblind._sources import SERVERS, Download
from bioblind._sources.clinvar import VARIANTS
from bioblind._sources.gene_ontology import ONTOLOGY
from bioblind._sources.go_annotations import ANNOTATIONS, DATED_ANNOTATIONS
from bioblind._sources.ncbi_gene import read_gene_records
from tests.servers import Reply
from tests.servers.upstream import EFETCH, GO_RELEASE_DATE, gene_set, gene_xml, zipped
from tests.support import GENAGE_SAMPLE, ROOT, cli, contents, dropped, keyed, manifest, rows, sample_of

TABLE = "/GENAGE/genes/models_genes.zip"
OBO = "/GO/ontology/go-basic.obo"
GENE_LISTS = {
    "Invertebrates/Caenorhabditis_elegans": b"6239",
    "Invertebrates/Drosophila_melanogaster": b"7227",
    "Mammalia/Mus_musculus": b"10090",
    "Fungi/Saccharomyces_cerevisiae": b"559292",
}
GAF = b"!gaf-version: 2.2\nUniProtKB\tZ00001\tZQA1\tenables\tGO:9900001\n"
PAGE = b"<!DOCTYPE html><html><body>Down for maintenance</body></html>"
ERROR_BODY = b"<eFetchResult><ERROR>Backend failed for key s3cret</ERROR></eFetchResult>"


@pytest.fixture
def upstream(upstream):
    """Upstream holds the synthetic sample."""
    obo = (
        (GENAGE_SAMPLE / "go-basic.obo").read_bytes().replace(b"remark:", b"data-version: releases/2001-01-30\nremark:")
    )
    obo += b"".join(b"\n[Term]\nid: GO:98%05d\nname: filler\n" % n for n in range(9000))
    upstream.files = {TABLE: zipped({"genage_models.csv": (GENAGE_SAMPLE / "genage_models.csv").read_bytes()})}
    header, *genes = (GENAGE_SAMPLE / "gene_info.tsv").read_bytes().splitlines(keepends=True)
    for file, taxon in GENE_LISTS.items():
        listed = b"".join([header, *(gene for gene in genes if gene.startswith(taxon))])
        upstream.files[f"/NCBI/gene/DATA/GENE_INFO/{file}.gene_info.gz"] = gzip.compress(listed)
    upstream.release_go("2001-02-03", {"ontology/go-basic.obo": obo})
    records = [
        *map(json.loads, (GENAGE_SAMPLE / "gene_records.jsonl").read_text().splitlines()),
        {"gene_id": 990000026},
    ]
    upstream.genes = {record["gene_id"]: gene_xml(record) for record in records}
    return upstream


def pins(snapshot):
    return {pin["role"]: pin for pin in tomllib.loads((snapshot / "snapshot.toml").read_text())["source"]}


def records_of(tmp_path, *gene_ids, allow_missing=False):
    eutils.fetch_gene_records(
        gene_ids, tmp_path / "r.jsonl.gz", tmp_path / "replies.sqlite", allow_missing=allow_missing
    )
    return read_gene_records([tmp_path / "r.jsonl.gz"]).rows_by_key("gene_id", named=True, unique=True)


def test_a_snapshot_is_self_contained_and_builds_the_same_rows(upstream, built, tmp_path):
    assert cli("fetch", "genage", "--out", tmp_path / "fetched").exit_code == 0
    shutil.rmtree(tmp_path / "cache")
    snapshot = (tmp_path / "fetched").rename(tmp_path / "moved")
    assert bioblind.build("genage", tmp_path / "out", snapshot=snapshot).digest == manifest(built("genage"))["digest"]
    assert pins(snapshot)["genage"]["released"] == "2000-01-03"
    assert pins(snapshot)["ontology"]["released"] == "2001-02-03"
    assert pins(snapshot)["ontology"]["url"] == "https://release.geneontology.org/2001-02-03/ontology/go-basic.obo"


def test_make_release_fetches_and_builds(upstream, built, tmp_path):
    command = ["make", "--assume-old=install", "release", "DATASET=genage", f"OUT={tmp_path}"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    assert manifest(tmp_path / "genage")["digest"] == manifest(built("genage"))["digest"]


def test_a_build_with_no_snapshot_fetches_and_rebuilds_though_the_cache_is_deleted(upstream, tmp_path):
    bioblind.build("genage", tmp_path / "out")
    shutil.rmtree(tmp_path / "cache")
    upstream.requests.clear()
    assert bioblind.rebuild(tmp_path / "out", tmp_path / "again").passed
    assert upstream.requests == []


def test_rebuild_takes_a_lost_source_from_its_address_only_if_the_hash_is_right(upstream, tmp_path):
    bioblind.build("genage", tmp_path / "out")
    shutil.rmtree(tmp_path / "data")
    stored = {
        source["role"]: tmp_path / "cache/sources" / source["sha256"]
        for source in manifest(tmp_path / "out")["sources"]
    }
    shutil.rmtree(stored["ontology"])
    del upstream.files[OBO]
    assert bioblind.rebuild(tmp_path / "out", tmp_path / "again").passed
    shutil.rmtree(stored["genage"])
    upstream.files[TABLE] += b"overwritten"
    with pytest.raises(bioblind.InputError, match=r"source genage .*another file is there now.*bioblind \d"):
        bioblind.rebuild(tmp_path / "out", tmp_path / "again")


@pytest.mark.parametrize("path", ["annotations/gaf/HUMAN-uniprot.gaf.gz", "annotations/goa_human.gaf.gz"])
def test_a_gaf_is_pinned_at_the_address_that_outlasts_its_release(upstream, path):
    upstream.release_go("2001-03-04", {path: gzip.compress(GAF)})
    [pin] = gather([ANNOTATIONS], {}).pins
    upstream.release_go("2001-04-05", {path: gzip.compress(GAF + GAF)})
    assert (pin.released, pin.url) == ("2001-03-04", f"{SERVERS['GO_ARCHIVE']}/2001-03-04/{path}")
    assert gather([ANNOTATIONS], {"annotations": [pin.released]}).pins == [pin]


def test_go_s_earlier_releases_are_found_near_their_months(upstream, caplog):
    for day in ("1999-03-20", "2000-08-19", "2001-03-04"):
        upstream.release_go(
            day, {"annotations/goa_human.gaf.gz": gzip.compress(GAF + day.encode().join([b"!", b"\n"]))}
        )
    pins = gather([ANNOTATIONS, DATED_ANNOTATIONS], {}).pins
    assert [pin.released for pin in pins] == ["2001-03-04", "1999-03-20", "2000-08-19"]
    assert "The release of 12 months before is left out" in caplog.text


def test_ncbi_s_annotations_get_no_address_in_go_s_archive(upstream):
    upstream.files["/NCBI/gene/DATA/gene2go.gz"] = gzip.compress(GAF)
    [pin] = gather([ANNOTATIONS], {}).pins
    assert (pin.released, pin.url) == ("2000-01-03", f"{SERVERS['NCBI']}/gene/DATA/gene2go.gz")


@pytest.mark.parametrize("body", [b"{date: 2001-02-03}\n", b'{\n    "date": "2001-02-03"\n}\n'])
def test_go_s_date_is_read_in_both_forms(upstream, body):
    upstream.files[GO_RELEASE_DATE] = body
    assert gather([ONTOLOGY], {}).pins[0].released == "2001-02-03"


@pytest.mark.parametrize("fault", [Reply(status=404), Reply(status=503), Reply(PAGE + b"date: 1999-01-01"), None])
def test_without_go_s_date_a_fetch_goes_on_and_guesses_no_archive_address(upstream, tmp_path, fault):
    upstream.faults[GO_RELEASE_DATE] = [lambda _: fault] * 5
    assert "an address that upstream overwrites" in cli("fetch", "genage", "--out", tmp_path / "s").stderr
    pin = pins(tmp_path / "s")["ontology"]
    assert (pin["released"], pin["url"]) == ("2001-01-30", f"{SERVERS['GO']}/ontology/go-basic.obo")


def test_a_small_source_fails_before_any_gene_is_looked_up(upstream, tmp_path):
    del upstream.files[OBO]
    assert cli("fetch", "genage", "--out", tmp_path / "s").exit_code == 2
    assert upstream.lookups == []


def test_a_file_of_another_format_is_asked_for_once_and_no_retry_is_advised(upstream):
    upstream.files[OBO] = b'{"graphs": []}'
    with pytest.raises(bioblind.InputError, match=r"changed its format.*--source ontology=FILE") as raised:
        gather([ONTOLOGY], {})
    assert "again" not in str(raised.value)
    assert upstream.asked_for(OBO) == 1


def test_a_file_never_gets_the_date_of_a_release_that_followed_it(upstream):
    newer = upstream.files[OBO].replace(b"filler", b"FILLER")

    def release_meanwhile(reply):
        upstream.release_go("2001-03-04", {"ontology/go-basic.obo": newer})
        return reply

    upstream.faults[OBO] = [release_meanwhile]
    [pin] = gather([ONTOLOGY], {}).pins
    assert (pin.released, pin.url) == ("2001-01-30", f"{SERVERS['GO']}/ontology/go-basic.obo")
    with pytest.raises(bioblind.InputError, match="answered 404"):  # stops after the ontology
        gather([ONTOLOGY, ANNOTATIONS], {})
    upstream.release_go("2001-04-05", {"ontology/go-basic.obo": newer + b"\n", "annotations/goa_human.gaf.gz": GAF})
    pin = gather([ONTOLOGY, ANNOTATIONS], {}).pins[0]
    assert (pin.released, pin.path.read_bytes()) == ("2001-04-05", newer + b"\n")


def test_a_dated_release_comes_from_the_archive(upstream, tmp_path):
    del upstream.files[OBO]
    assert cli("fetch", "genage", "--out", tmp_path / "s", "--date", "ontology=2001-02-03").exit_code == 0


@pytest.mark.parametrize(
    ("date", "message"),
    [
        ("ontology=2001-02-04", "no ontology of 2001-02-04"),
        ("ontology=../x", "as YYYY-MM-DD"),
        ("genage=2001-02-03", "no archive of 'genage'"),
    ],
)
def test_a_date_that_upstream_lacks_is_refused(upstream, tmp_path, date, message):
    result = cli("fetch", "genage", "--out", tmp_path / "s", "--date", date)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_snapshot_is_never_replaced(upstream, tmp_path):
    bioblind.fetch("genage", tmp_path / "s")
    with pytest.raises(bioblind.InputError, match="never replaced"):
        bioblind.fetch("genage", tmp_path / "s")


FAULTS = {
    "429": (EFETCH, lambda _: Reply(b'{"error":"API rate limit exceeded","api-key":"s3cret"}', 429)),
    "500": (EFETCH, lambda _: Reply(status=500)),
    "empty reply": (EFETCH, lambda _: Reply(gene_set([]))),
    "error with status 200": (EFETCH, lambda _: Reply(ERROR_BODY)),
    "records cut short": (EFETCH, lambda reply: Reply(reply.body[:-40])),
    "page for records": (EFETCH, lambda _: Reply(PAGE)),
    "page for a file": (TABLE, lambda _: Reply(PAGE)),
    "archive cut short": (TABLE, lambda reply: Reply(reply.body[:-40])),
    "503 for a file": (OBO, lambda _: Reply(status=503)),
    "dropped mid-file": (TABLE, lambda reply: replace(reply, cut_after=10)),
    "no reply": (OBO, lambda _: None),
}


@pytest.fixture
def key(monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", "s3cret")
    monkeypatch.setenv("NCBI_EMAIL", "s3cret@example.org")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_retried_then_reported_and_never_kept(upstream, key, tmp_path, fault):
    path, spoil = FAULTS[fault]
    bioblind.fetch("genage", tmp_path / "clean")
    upstream.faults[path] = [spoil] * 7
    failed = cli("fetch", "genage", "--out", tmp_path / "s")
    assert failed.exit_code == 2
    assert upstream.url + path in failed.stderr.splitlines()[-1]
    assert not (tmp_path / "s").exists()
    assert not re.search(b"s3cret|maintenance|Backend", b"".join(contents(tmp_path).values()) + failed.output.encode())
    assert cli("fetch", "genage", "--out", tmp_path / "s").exit_code == 0
    assert contents(tmp_path / "s") == contents(tmp_path / "clean")


def test_a_download_resumes_in_a_later_run_unless_the_file_has_changed(upstream, tmp_path):
    def interrupted_then_fetched(change):
        upstream.faults[OBO] = [lambda reply: replace(reply, cut_after=200_000), lambda _: Reply(status=400)]
        with pytest.raises(bioblind.InputError):
            gather([ONTOLOGY], {})
        upstream.files[OBO] = change(upstream.files[OBO])
        assert gather([ONTOLOGY], {}).path("ontology").read_bytes() == upstream.files[OBO]
        assert [request for request in upstream.requests if request.path == OBO][-1].headers["Range"] == "bytes=196608-"

    interrupted_then_fetched(lambda same: same)
    interrupted_then_fetched(lambda old: old.replace(b"filler", b"FILLER"))


def test_a_wrong_md5_is_never_pinned(upstream):
    source = replace(ONTOLOGY, fetch=Download(current=[f"{SERVERS['NCBI']}/f.gz"], marker="text", has_md5=True))
    upstream.files = {"/NCBI/f.gz": gzip.compress(b"text"), "/NCBI/f.gz.md5": b"0" * 32 + b"  /some/f.gz\n"}
    with pytest.raises(bioblind.InputError, match="expected MD5 0000"):
        gather([source], {})
    upstream.files["/NCBI/f.gz.md5"] = hashlib.md5(upstream.files["/NCBI/f.gz"]).hexdigest().encode()
    assert gather([source], {}).path("ontology").name == "f.gz"


@pytest.mark.parametrize(
    "fault", [Reply(status=503), Reply(status=404), Reply(PAGE + b" Request " + b"a" * 32), Reply(b""), None]
)
def test_a_fault_on_the_md5_does_not_stop_the_fetch(upstream, fault):
    file = "/NCBI/pub/clinvar/tab_delimited/variant_summary.txt.gz"
    upstream.files[file] = content = gzip.compress(b"#AlleleID")
    upstream.files[f"{file}.md5"] = f"{hashlib.md5(content).hexdigest()}  /some/variant_summary.txt.gz\n".encode()
    upstream.faults[f"{file}.md5"] = [lambda _: fault] * 7
    assert gather([VARIANTS], {}).path("variants").read_bytes() == content
    assert upstream.asked_for(file) == 1


def test_a_kept_download_is_replaced_if_upstream_has_moved_on(upstream):
    file = "/NCBI/pub/clinvar/tab_delimited/variant_summary.txt.gz"
    upstream.files[file] = gzip.compress(b"#AlleleID old")
    stops_afterwards = replace(ONTOLOGY, fetch=Download(current=[f"{SERVERS['NCBI']}/f"], marker="", is_large=True))
    with pytest.raises(bioblind.InputError, match="answered 404"):
        gather([VARIANTS, stops_afterwards], {})
    upstream.files["/NCBI/f"] = b"text"
    upstream.files[file] = newer = gzip.compress(b"#AlleleID new")
    upstream.files[f"{file}.md5"] = hashlib.md5(newer).hexdigest().encode()
    assert gather([VARIANTS, stops_afterwards], {}).path("variants").read_bytes() == newer


def test_lookups_resume_from_the_cache_but_a_later_snapshot_asks_again(upstream, key, tmp_path, monkeypatch):
    def interrupt():
        upstream.faults[EFETCH] = [lambda reply: reply, lambda _: Reply(status=400)]
        assert cli("fetch", "genage", "--out", tmp_path / "never").exit_code == 2

    def lookups(name):
        upstream.lookups.clear()
        result = cli("fetch", "genage", "--out", tmp_path / name)
        return len(upstream.lookups), "Resuming" in result.stderr

    monkeypatch.setattr(eutils, "BATCH_GENES", 11)
    interrupt()
    assert b"s3cret" not in b"".join(contents(tmp_path).values())
    assert lookups("resumed") == (2, True)
    assert lookups("later") == (3, False)
    interrupt()
    for begun in tmp_path.glob("cache/unfinished/*/begun"):
        os.utime(begun, (0, time.time() - 25 * 3600))
    assert lookups("days later") == (3, False)


@pytest.mark.parametrize(("api_key", "per_second"), [("", 3), ("s3cret", 10)])
def test_lookups_keep_to_the_rate_limit(upstream, tmp_path, monkeypatch, api_key, per_second):
    monkeypatch.setenv("NCBI_API_KEY", api_key)
    monkeypatch.setattr(eutils, "BATCH_GENES", 1)
    records_of(tmp_path, 990000001, 990000002, 990000003)
    assert min(b["time"] - a["time"] for a, b in pairwise(upstream.lookups)) >= 1 / per_second
    assert {(form["tool"], form.get("api_key", "")) for form in upstream.lookups} == {("bioblind", api_key)}


def test_retry_after_is_honoured(upstream, key, tmp_path):
    upstream.faults[EFETCH] = [lambda _: Reply(status=429, headers={"Retry-After": "1"})]
    records_of(tmp_path, 990000001)
    assert upstream.lookups[1]["time"] - upstream.lookups[0]["time"] >= 1


def test_a_gene_missing_from_a_short_reply_is_named(upstream, key, tmp_path):
    upstream.faults[EFETCH] = [lambda reply: reply] + [lambda _: Reply(ERROR_BODY)] * 4
    with pytest.raises(bioblind.InputError, match=r"no record of the genes 7\. .*--allow-missing"):
        records_of(tmp_path, 990000001, 7, 990000002)
    assert b"Entrezgene" not in (tmp_path / "replies.sqlite").read_bytes()
    assert set(records_of(tmp_path, 990000001, 7, allow_missing=True)) == {990000001}


def test_build_takes_the_advice_that_it_gives_on_a_missing_gene(upstream, key, tmp_path):
    del upstream.genes[990000002]
    stopped = cli("build", "genage", "--out", tmp_path / "out")
    assert (stopped.exit_code, "give --allow-missing" in stopped.stderr) == (2, True)
    assert cli("build", "genage", "--out", tmp_path / "out", "--allow-missing").exit_code == 0
    assert "990000002" in dropped(tmp_path / "out").filter(reason="no_gene_record")["detail"]


def test_a_protein_s_other_names_are_masked_but_describe_nothing(upstream, key, tmp_path):
    functions = [{"id": "GO:9900001", "name": "Zorbatrix binding"}, {"name": "tin transporter activity"}]
    record = {"full_name": "older name", "formal_name": "tin pump", "protein_names": ["pump of tin"]}
    record |= {"gene_id": 990000002, "other_names": ["Q01Z9.2-PA", "zorbatrix", "tin"], "go_function": functions}
    upstream.genes[990000002] = gene_xml(record, go_under="comments")
    release = bioblind.build("genage", tmp_path / "out").path
    named, blinded = (keyed(release, c).filter(group="990000002")["description"][0] for c in ("main", "counterfactual"))
    assert named == "tin pump. pump of tin. Zorbatrix binding. tin transporter activity"
    assert blinded == named.replace("Zorbatrix", "GENE-X")


def test_a_discontinued_id_is_followed_and_counts_as_its_successor(upstream, key, tmp_path):
    upstream.genes[990000026] = gene_xml({"gene_id": 990000026, "current_id": 5, "symbol": "norec-1"})
    upstream.genes[5] = gene_xml({"gene_id": 5, "current_id": 990000002})
    record = records_of(tmp_path, 990000026)[990000026]
    assert (record["current_id"], record["symbol"], record["synonyms"]) == (
        990000002,
        "zorb-12",
        ["Q01Z9.2", "norec-1"],
    )
    release = bioblind.build("genage", tmp_path / "out")
    assert release.dropped["duplicate"] == 2
    assert "900026" not in rows(release.path, "answers")["source_id"]


def test_a_negated_term_is_not_a_function(upstream, tmp_path):
    terms = [
        {"id": "GO:9900001", "name": "yes", "relation": "enables"},
        {"id": "GO:9900002", "name": "no", "relation": "NOT enables"},
    ]
    upstream.genes[1] = gene_xml({"gene_id": 1, "go_function": terms})
    assert records_of(tmp_path, 1)[1]["go_function"] == [{"id": "GO:9900001", "name": "yes"}]


def test_the_recorded_replies_parse(upstream, key, shared, tmp_path):
    def recorded(name, *gene_ids):
        errors = [("error_429.json", 429), ("error_400_empty_id_list.xml", 200)]
        replies = [Reply((shared / "data/eutils" / file).read_bytes(), status) for file, status in errors]
        replies.append(Reply(gzip.decompress((shared / f"data/eutils/efetch_gene.{name}.xml.gz").read_bytes())))
        upstream.faults[EFETCH] = [lambda _, reply=reply: reply for reply in replies]
        found = gene_ids or map(int, re.findall(rb"<Gene-track_geneid>(\d+)", replies[-1].body))
        return records_of(tmp_path, *found)

    rat = recorded("rat-4-genes.2019")
    assert {gene_id: (r["symbol"], r["synonyms"], r["tax_id"]) for gene_id, r in rat.items()} == {
        293522: ("Ahsp", ["Eraf"], 10116),
        54232: ("Ca3", ["Car3"], 10116),
        287167: ("Hba-a1", ["GloA", "Glnc1"], 10116),
        24464: ("Hp", ["Ba1-647"], 10116),
    }
    assert [tuple(term.values()) for term in rat[293522]["go_function"]] == [
        ("GO:0030492", "hemoglobin binding"),
        ("GO:0003674", "molecular_function"),
    ]
    nefl = recorded("human-NEFL.2024", 4747)[4747]
    assert (nefl["symbol"], len(nefl["synonyms"])) == ("NEFL", 7)
    assert (nefl["full_name"], nefl["protein_names"]) == (
        "neurofilament light chain",
        ["neurofilament light polypeptide"],
    )
    assert "neurofilament triplet L protein" in nefl["other_names"]
    assert {"id": "GO:0042802", "name": "identical protein binding"} in nefl["go_function"]
    human = recorded("human-4-genes.2015")
    functions = {record["symbol"]: len(record["go_function"]) for record in human.values()}
    assert functions == {"APOE": 18, "TNF": 6, "TP53": 34, "ERVW-28": 0}


def test_clinvar_s_months_are_tried_at_both_addresses(upstream, built, tmp_path):
    sample, folder = sample_of("clinvar"), "/NCBI/pub/clinvar/tab_delimited"
    current = gzip.compress((sample / "variant_summary.txt").read_bytes())
    upstream.files = {
        f"{folder}/variant_summary.txt.gz": current,
        f"{folder}/variant_summary.txt.gz.md5": hashlib.md5(current).hexdigest().encode(),
        f"{folder}/archive/2000/variant_summary_2000-01.txt.gz": (sample / "variant_summary.earlier.txt").read_bytes(),
        "/HGNC/archive/archive/monthly/tsv/hgnc_complete_set_2001-02-03.tsv": (
            sample / "hgnc_complete_set.txt"
        ).read_bytes(),
    }
    bioblind.fetch("clinvar", tmp_path / "s", dates={"earlier_variants": "2000-01", "hgnc": "2001-02-03"})
    assert (
        bioblind.build("clinvar", tmp_path / "out", snapshot=tmp_path / "s").digest
        == manifest(built("clinvar"))["digest"]
    )
