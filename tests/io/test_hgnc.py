"""HGNC in each layout that its website gives."""

import csv
import json
from itertools import product

import pytest

import bioblind
from bioblind._snapshots.pinning import read_snapshot
from bioblind._sources.hgnc import OTHER_NAMES, read_hgnc
from tests.io.test_source_files import saved
from tests.support import edited, sample_of

CODING = "protein-coding gene"
GENES = [
    {
        **{"symbol": "QUIX1", "name": "quixin 1, soluble", "locus_group": CODING, "entrez_id": 901},
        **{"ensembl_gene_id": "ENSG901", "alias_symbol": ["QX1", "p9,5"], "prev_symbol": ["C9orf901"]},
        **{"gene_group_id": ["71", "8"], "uniprot_ids": ["Z1", "Z2"], "alias_name": ["quixase, acid", "factor Q"]},
        **{"prev_name": ["quixin, type 1"]},
    },
    {
        **{"symbol": "QUIX2", "name": "quixin 2", "locus_group": CODING, "entrez_id": 902, "ensembl_gene_id": None},
        **{name: [] for name in ("alias_symbol", "prev_symbol", "gene_group_id", "uniprot_ids", *OTHER_NAMES)},
    },
]
CUSTOM = [
    *("Approved symbol", "Approved name", "Locus group", "NCBI Gene ID", "Ensembl gene ID", "Alias symbols"),
    *("Previous symbols", "Gene group ID", "UniProt ID(supplied by UniProt)", "Alias names", "Previous name"),
]
BIOMART = [
    *("Approved symbol", "Approved name", "Locus group", "NCBI gene ID", "Ensembl gene ID", "Alias symbol"),
    *("Previous symbol", "HGNC family ID", "UniProt accession", "Alias name", "Previous name"),
]


def table(join):
    return [[join(k, v) if isinstance(v, list) else str(v or "") for k, v in gene.items()] for gene in GENES]


def complete_set(path):
    return saved(path, list(GENES[0]), *table(lambda _, values: f'"{"|".join(values)}"'))


def older_set(path):
    return edited(complete_set(path), path, ("gene_group_id", "gene_family_id"))


def custom(path):
    def join(column, values):
        quote = '"' * (column in OTHER_NAMES)
        return ("|" if column == "gene_group_id" else ", ").join(quote + value + quote for value in values)

    first, second = table(join)
    withdrawn = ["QUIX9", "symbol withdrawn, see QUIX1", *[""] * 9, "Symbol Withdrawn", ""]
    second = [*second[:3], "", *second[4:], "Approved", "902"]
    return saved(
        path, [*CUSTOM, "Status", "NCBI Gene ID(supplied by NCBI)"], [*first, "Approved", "1"], withdrawn, second
    )


def custom_through_a_spreadsheet(path):
    cells = list(csv.reader(custom(path).read_text().splitlines(), delimiter="\t"))
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(cells)
    return path


def by_locus_type(path):
    return edited(custom(path), path, ("Locus group", "Locus type"), (CODING, "gene with protein product"))


def biomart(path):
    values = ([(v or [""]) if isinstance(v, list) else [str(v or "")] for v in gene.values()] for gene in GENES)
    return saved(path, BIOMART, *(row for gene in values for row in product(*gene)))


def as_json(path):
    docs = [{name: value for name, value in gene.items() if value} for gene in GENES]
    docs[0] |= {"gene_group_id": [71.0, 8.0], "entrez_id": "901"}
    path.write_text(json.dumps({"responseHeader": {}, "response": {"numFound": 2, "docs": docs}}, indent=1))
    return path


@pytest.mark.parametrize(
    "layout", [complete_set, older_set, custom, custom_through_a_spreadsheet, by_locus_type, biomart, as_json]
)
def test_every_layout_gives_the_same_genes(tmp_path, caplog, layout):
    assert read_hgnc(layout(tmp_path / "hgnc")).to_dicts() == GENES
    assert caplog.messages == []


@pytest.mark.parametrize("layout", [complete_set, as_json])
def test_an_absent_column_gives_a_warning_only_where_it_is_used(tmp_path, caplog, layout):
    file = edited(layout(tmp_path / "hgnc"), tmp_path / "hgnc", ("gene_group_id", "remark"))
    read_hgnc(file, OTHER_NAMES)
    assert caplog.messages == []
    assert read_hgnc(file)["gene_group_id"].to_list() == [[], []]
    [warning] = caplog.messages
    assert "has no column 'gene_group_id', so no gene has a family" in warning


def test_a_previous_symbol_that_became_a_date_is_refused(tmp_path):
    with pytest.raises(bioblind.InputError, match="found '2-Sep', expected a gene symbol, not a spreadsheet's date"):
        read_hgnc(edited(custom(tmp_path / "hgnc"), tmp_path / "hgnc", ("C9orf901", "2-Sep")))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"docs"', '"hits"'), "expected HGNC's JSON"),
        (("902", '"many"'), "row 2: found 'many'"),
        (('"alias_symbol"', '"other"'), "lacks 'alias_symbol'"),
        (("}", ""), "expected JSON"),
    ],
)
def test_faulty_json_is_refused(tmp_path, change, message):
    with pytest.raises(bioblind.InputError, match=message):
        read_hgnc(edited(as_json(tmp_path / "hgnc"), tmp_path / "hgnc", change))


def test_a_file_without_genes_is_refused(tmp_path):
    with pytest.raises(bioblind.InputError, match="found no approved gene"):
        read_hgnc(saved(tmp_path / "hgnc", CUSTOM))


def test_the_real_complete_set_gives_no_warning(shared, caplog):
    assert read_hgnc(shared / "data/human/hgnc_complete_set.2024-10.txt.gz").height == 43_882
    assert caplog.messages == []


@pytest.mark.parametrize("folders", [["quarterly"], ["quarterly", "monthly"], ["monthly"]])
def test_a_dated_fetch_records_the_quarterly_address_if_there_is_one(upstream, tmp_path, folders):
    addresses = [f"/archive/archive/{folder}/tsv/hgnc_complete_set_2021-04-01.txt" for folder in folders]
    content = (sample_of("clinvar") / "hgnc_complete_set.txt").read_bytes()
    upstream.files |= {f"/HGNC{address}": content for address in addresses}
    variants, address = (sample_of("clinvar") / "variant_summary.txt").read_bytes(), "variant_summary_2021-04.txt.gz"
    upstream.files[f"/NCBI/pub/clinvar/tab_delimited/archive/{address}"] = variants
    bioblind.fetch("clinvar", tmp_path / "snapshot", dates={"variants": "2021-04", "hgnc": "2021-04-01"})
    [pin] = (pin for pin in read_snapshot(tmp_path / "snapshot").pins if pin.role == "hgnc")
    assert pin.url.endswith(addresses[0])
    assert pin.path.read_bytes() == content
