"""When a gene did not yet have each of its terms, by the earlier annotations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log

import polars as pl

from bioblind._sources.gene_ontology import Ontology
from bioblind.authoring import InputError, Pin
from bioblind.builders.shared.annotations import Annotations, annotations_of

MOST_LACKING = 0.25

_FEWEST_TO_JUDGE = 200


@dataclass(frozen=True)
class EarlierAnnotations:
    date: str
    annotations: Annotations
    """With those that say NOT, since they too said something of a gene and a term."""


def read_earlier(genes: pl.DataFrame, releases: Sequence[Pin], current: Annotations) -> list[EarlierAnnotations]:
    """Read the releases that have a date. Refuse a part of one, by which old terms would look new."""
    found, annotated = [], current.stated["gene_id"].unique()
    for release in filter(lambda pin: pin.days, releases):
        earlier = annotations_of(genes, release.path, current.ontology, with_negated=True)
        lacking = (~annotated.is_in(earlier.stated["gene_id"].implode())).sum()
        if annotated.len() >= _FEWEST_TO_JUDGE and lacking > MOST_LACKING * annotated.len():
            raise InputError(
                f"{release.file} lacks {lacking:,} of the {annotated.len():,} annotated genes, so old terms would look "
                "new. Give the whole release of that date, or leave this file out."
            )
        found.append(EarlierAnnotations(str(release.days), earlier))
    return found


def date_pairs(labels: pl.DataFrame, releases: Sequence[EarlierAnnotations]) -> pl.DataFrame:
    """Add `public_after` and `was_label`, which says that a pair had reviewed evidence at the earliest date.

    A pair is new if it has an experiment now, and no release until then has it, by any evidence or by propagation.
    """
    labels = labels.with_columns(unheard_of="experimental", public_after=pl.lit(None, pl.String), was_label=False)
    for release in releases:
        then = release.annotations.pairs.select("gene_id", "term", was_reviewed="reviewed")
        labels = labels.join(then, on=["gene_id", "term"], how="left")
        labels = labels.with_columns(pl.col("unheard_of") & pl.col("was_reviewed").is_null())
        labels = labels.with_columns(
            public_after=pl.when("unheard_of").then(pl.lit(release.date)).otherwise("public_after"),
            was_label=pl.col("was_reviewed").fill_null(False) if release is releases[0] else pl.col("was_label"),
        ).drop("was_reviewed")
    return labels.drop("unheard_of")


def nearest_options(
    items: pl.DataFrame, releases: Sequence[EarlierAnnotations], ontology: Ontology
) -> list[int | None]:
    """Find for each new item the place of the option that is nearest to its gene's terms, when it was unheard of."""
    places: dict[int, int] = {}
    for release in releases:
        new, pairs = items.filter(public_after=release.date), release.annotations.pairs
        counts = pairs.group_by(pl.col("term").cast(pl.String)).len()
        annotated = pairs["gene_id"].n_unique()
        information = {term: log(annotated / genes) for term, genes in counts.rows()}
        own = pairs.join(new, on="gene_id", how="semi").group_by("gene_id").agg(pl.col("term").cast(pl.String))
        had = {gene_id: set(terms) for gene_id, terms in own.iter_rows()}
        for gene_id, options in new.select("gene_id", "option_terms").iter_rows():
            nearness = [_nearness(ontology.lineage[term], had.get(gene_id, set()), information) for term in options]
            places[gene_id] = nearness.index(max(nearness))
    return [places.get(gene_id) for gene_id in items["gene_id"]]


def _nearness(lineage: frozenset[str], had: set[str], information: Mapping[str, float]) -> float:
    """Compute Resnik's similarity: the information content of the most specific ancestor that the gene had."""
    return max((information[term] for term in lineage & had), default=0)
