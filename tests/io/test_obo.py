"""Our reader of OBO against fastobo, which parses the whole grammar. The small ontology is invented."""

import gzip
import io

import fastobo
import pytest

import bioblind
from bioblind._sources.gene_ontology import read_terms

ONTOLOGY = r"""format-version: 1.2
synonymtypedef: house_style "House style"

[Term]
id: GO:9900001 ! the root
name: wobbling of \{2-[oxo]\}blobs\! Truly\: 1\\n
namespace: biological_process
def: "Any [Term] with name: and is_a: in it." [GOC:zz]
synonym: "the \"wobble\" ! not a comment" EXACT [GOC:zz, PMID:1] {comment="x"}
synonym: "not \" EXACT\tenough" RELATED house_style []

[Typedef]
id: part_of
name: part of
is_a: overlaps

[Term]
id: GO:9900002
name: blob wobbling ! a comment
alt_id: GO:9900020
relationship: part_of GO:9900003 {source="x"} ! whole
relationship: regulates GO:9900004
is_a: GO:9900001 ! wobbling
is_obsolete: false

[Term]
id: GO:9900003
is_obsolete: true
replaced_by: GO:9900001
replaced_by: GO:9900002
"""


def as_fastobo_reads(content):
    frames = [frame for frame in fastobo.iter(io.BytesIO(content)) if isinstance(frame, fastobo.term.TermFrame)]
    for frame in frames:
        clauses = {}
        for clause in frame:
            clauses.setdefault(clause.raw_tag(), []).append(clause)
        wholes = [clause for clause in clauses.get("relationship", []) if str(clause.typedef) == "part_of"]
        synonyms = [clause.synonym for clause in clauses.get("synonym", [])]
        yield {
            "id": str(frame.id),
            "name": "".join(clause.name.strip() for clause in clauses.get("name", [])),
            "aspect": "".join(str(clause.namespace) for clause in clauses.get("namespace", [])),
            "parents": [str(clause.term) for clause in clauses.get("is_a", []) + wholes],
            "synonyms": [synonym.desc for synonym in synonyms],
            "exact_synonyms": [synonym.desc for synonym in synonyms if synonym.scope == "EXACT"],
            "alternative_ids": [str(clause.alt_id) for clause in clauses.get("alt_id", [])],
            "is_obsolete": any(clause.obsolete for clause in clauses.get("is_obsolete", [])),
            "replaced_by": [str(clause.term) for clause in clauses.get("replaced_by", [])],
        }


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "  \n"])
def test_escapes_qualifiers_and_comments(tmp_path, line_end):
    (tmp_path / "go.obo").write_bytes(ONTOLOGY.replace("\n", line_end).encode())
    assert read_terms(tmp_path / "go.obo").to_dicts() == list(as_fastobo_reads(ONTOLOGY.encode()))


def test_every_term_of_the_real_ontology(shared):
    file = shared / "data/go/go-basic.2026-03-25.obo.gz"
    assert read_terms(file).to_dicts() == list(as_fastobo_reads(gzip.decompress(file.read_bytes())))


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("is_a: GO:9900001 !", "is_a GO:9900001 !", 23),
        ("is_a: GO:9900001 !", "is_a: !", 23),
        ("is_a: GO:9900001 !", "is_a: GO:9900001 GO:9900003 !", 23),
        ("is_obsolete: true", "is_obsolete: yes", 28),
        ("is_obsolete: true", "is_obsolet: true", 28),
        ('enough" RELATED', "enough RELATED", 10),
        ("id: GO:9900003\n", "", 26),
        ("false\n\n[Term]", "false\n\n[Trem]", 26),
        ("false\n\n[Term]", "false\n\n", 17),
    ],
)
@pytest.mark.parametrize("block_bytes", [50, 2**20])
def test_a_broken_line_is_named(tmp_path, monkeypatch, old, new, line, block_bytes):
    monkeypatch.setattr("bioblind._io.files.CHUNK_BYTES", block_bytes)
    monkeypatch.setattr("bioblind._io.text.BLOCK_BYTES", block_bytes)
    (tmp_path / "go.obo").write_text(ONTOLOGY.replace(old, new))
    with pytest.raises(bioblind.InputError, match=rf"go\.obo, line {line}: .*not valid OBO"):
        read_terms(tmp_path / "go.obo")
