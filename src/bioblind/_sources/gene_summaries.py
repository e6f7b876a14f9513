"""NCBI's gene summaries, and where each came from.

The Alliance of Genome Resources writes its descriptions by program, from annotations. Each sentence is a template
with no subject: a relation, perhaps marked as predicted, then a list of terms.
"""

import re
from functools import lru_cache
from pathlib import Path
from typing import Literal

import polars as pl

from bioblind._io.markup import cleaned
from bioblind._io.tables.layout import Layout
from bioblind._sources.ncbi_gene import bulk_source, rows_of_genes

# Some summaries are OMIM's, whose terms do not allow passing them on.
SUMMARIES = bulk_source("summaries", "gene_summary", marker="Summary", redistributable=False)

Provenance = Literal["generated", "omim", "curated", "absent"]

_VERBS = r"enables?|exhibits?|acts? upstream of|contributes? to|colocalizes? with|localizes? to"
_STATES = (
    r"(?:involved|located|active|implicated|expressed|enriched) in|part of|affected by|used to study|biomarker of"
    r"|orthologous to|an ortholog of|(?:an? )?(?:[\w-]+ ){0,3}(?:structural constituent|(?:in|ex)trinsic component"
    r"|integral component|anchored component)"
)
_TEMPLATE = re.compile(
    rf"(?:is )?predicted to (?:{_VERBS}|have|encode a protein with|be)\b|(?:{_VERBS}|(?:is )?(?:{_STATES}))\b"
    r"|human ortholog\(?s?\)? of this gene|is [^.]* (?:component|side|granule|membrane) of|has [^.]* activity\.$",
    re.IGNORECASE,
)
# A person who opens with such words goes on to a subject: "Located in the nucleus, this protein binds..."
_SUBJECT = re.compile(r"(?<!of )\b(?:this|these|the encoded|it|they)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=\.)\s+(?=[A-Z])")

_TAG = re.compile(r"\[(?:provided|supplied) by ([^\]]*)\]\.?")
_OMIM_STYLE = re.compile(r"\[PubMed \d+\]|\bMIM \d{6}\b")
_SIMILARITY = (
    r"(?:^|\. )(?:Is p|P)redicted to|\b[Bb]y (?:sequence )?(?:similarity|homology)"
    r"|\b[Bb]ased on [^.,]{0,30}(?:similarity|homology)"
)

_LAYOUT = Layout(
    "NCBI's gene_summary",
    {"gene_id": ["GeneID"], "text": ["Summary"]},
    {"source": ["Source"]},
    if_absent={
        "source": "only its tag or wording shows that a summary is generated or OMIM's, and some may pass as curated"
    },
    is_bulk=True,
)
_SCHEMA = pl.Schema(
    {
        "gene_id": pl.Int64,
        "provenance": pl.String,
        "by_similarity": pl.Boolean,
        "summary": pl.String,
        "unfiltered_summary": pl.String,
    }
)


def read_summaries(path: Path, gene_ids: pl.Series) -> pl.DataFrame:
    """Read `gene_id`, `provenance`, `by_similarity`, and two texts without their tags.

    `summary` is curated text only. `unfiltered_summary` keeps what was generated. Neither holds OMIM's text.
    """
    rows = rows_of_genes([path], _LAYOUT, gene_ids).drop_nulls("text").sort("gene_id", "text")
    rows = rows.with_columns(cleaned(pl.col("text")))
    audited = []
    columns = ("gene_id", "text", "source", pl.col("text").str.contains(_SIMILARITY).alias("by_similarity"))
    for gene_id, text, source, by_similarity in rows.unique("gene_id", keep="first").select(columns).iter_rows():
        origin = provenance(text, source)
        written = [sentence for sentence in _sentences(text) if origin == "curated" and not _is_template(sentence)]
        unfiltered = "" if origin == "omim" else " ".join(_sentences(text))
        audited.append((gene_id, origin, by_similarity, " ".join(written), unfiltered))
    return pl.DataFrame(audited, schema=_SCHEMA, orient="row")


def provenance(text: str, source: str | None = None) -> Provenance:
    """Tell where a summary came from, by its tag or source. Copies often lose both, and then the wording decides."""
    credit = " ".join([source or "", *_TAG.findall(text)])
    if not _sentences(text):
        return "absent"
    if "Alliance" in credit or reads_as_generated(text):
        return "generated"
    return "omim" if "OMIM" in credit or (not credit.strip() and _OMIM_STYLE.search(text)) else "curated"


def reads_as_generated(text: str) -> bool:
    sentences = _sentences(text)
    return 2 * sum(map(_is_template, sentences)) > len(sentences)


@lru_cache(maxsize=1)  # each summary is asked for several times in a row
def _sentences(text: str) -> tuple[str, ...]:
    untagged = "".join(stretch.rstrip() for stretch in _TAG.split(text)[::2])
    return tuple(filter(None, _SENTENCE_END.split(untagged.strip())))


@lru_cache(maxsize=64)
def _is_template(sentence: str) -> bool:
    return bool(_TEMPLATE.match(sentence)) and not _SUBJECT.search(sentence)


def is_generated_summary(text: str) -> bool:
    """Tell whether a gene summary was generated from annotations, as the Alliance of Genome Resources does.

    It goes by the summary's tag. Without one, most of the sentences must follow the Alliance's templates.

    Args:
        text: The summary, with its tag if it has one.
    """
    return provenance(text) == "generated"
