"""What an embedding is to predict: GO terms (T1, T3), properties measured outside GO (T2) and partners (T4)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import JsonValue
from scipy.cluster.hierarchy import DisjointSet

from bioblind._sources.clingen import SUFFICIENT_EVIDENCE, read_haploinsufficiency
from bioblind._sources.depmap import read_essentials
from bioblind._sources.gnomad import read_loeuf
from bioblind._sources.protein_atlas import read_expression, read_locations
from bioblind.authoring import Snapshot, hashed, text_hash
from bioblind.builders.shared.annotations import Annotations, Terms, label_pairs

CONSTRAINED_BELOW = 0.6
SPECIFIC_FROM_TAU = 0.8
DETECTED_FROM = 1.0
ENRICHED_FOLD = 4

_LOCATIONS = ("nucleoplasm", "cytosol", "plasma membrane", "vesicles", "mitochondria", "golgi apparatus")

# HPA's categories count each of these organs once, by its highest part.
_ORGANS = {
    "brain": (
        *("amygdala", "basal ganglia", "cerebellum", "cerebral cortex", "hippocampal formation", "hypothalamus"),
        *("medulla oblongata", "midbrain", "olfactory bulb", "pons", "spinal cord", "thalamus", "white matter"),
    ),
    "intestine": ("colon", "duodenum", "rectum", "small intestine"),
    "lymphoid tissue": ("appendix", "lymph node", "spleen", "thymus", "tonsil"),
}
_ORGAN_OF = {part: organ for organ, parts in _ORGANS.items() for part in parts}
_GENE, _LEVEL = "ensembl_gene_id", pl.col("level")

TEMPORAL_COLUMNS = (
    "t3_earlier_terms",
    "t3_earlier_unreviewed",
    "t3_gained",
    "t3_novel",
    "t3_family_restricted",
    "t3_ever_annotated",
)

_PAIR = ["gene_id", "term"]

PARTNERS = 10

_BLOCK_GENES = 500
_DECIMALS = 9  # beyond these, a correlation depends on the processor

FOLDS = 5


@dataclass(frozen=True)
class Endpoint:
    name: str
    roles: Sequence[str]
    positive: str

    @property
    def column(self) -> str:
        return f"t2_{self.name.replace(' ', '_')}"


ENDPOINTS = (
    Endpoint("essential", ["depmap_essentials", "depmap_effects"], "A common essential, among the matrix's genes"),
    Endpoint("constrained", ["gnomad"], f"LOEUF of the MANE Select transcript below {CONSTRAINED_BELOW}"),
    Endpoint("haploinsufficient", ["clingen"], f"Score {SUFFICIENT_EVIDENCE}, among the evaluated genes"),
    *(Endpoint(name, ["hpa_locations"], "One of the main locations") for name in _LOCATIONS),
    Endpoint(
        "tissue specific",
        ["gtex_tissues"],
        f"Tau of log2(1 + nTPM) at least {SPECIFIC_FROM_TAU}, among genes that reach {DETECTED_FROM:g} nTPM",
    ),
    Endpoint(
        "tissue enriched",
        ["hpa_tissues"],
        f"At least {DETECTED_FROM:g} nTPM in one organ, and {ENRICHED_FOLD} times that of any other",
    ),
)


def with_endpoints(genes: pl.DataFrame, snapshot: Snapshot, screened: Sequence[int]) -> pl.DataFrame:
    """Add T2's endpoints. `screened` are the genes of DepMap's effect matrix."""
    measured = []
    if "depmap_essentials" in snapshot and screened:
        essential = pl.col("gene_id").is_in(read_essentials(snapshot.path("depmap_essentials")).implode())
        measured.append(pl.DataFrame({"gene_id": screened}).with_columns(t2_essential=essential))
    if "gnomad" in snapshot:
        loeuf = read_loeuf(snapshot.path("gnomad"))
        measured.append(loeuf.select(_GENE, t2_constrained=pl.col("loeuf") < CONSTRAINED_BELOW))
    if "clingen" in snapshot:
        scores = read_haploinsufficiency(snapshot.path("clingen"))
        measured.append(scores.select("gene_id", t2_haploinsufficient=pl.col("score") == SUFFICIENT_EVIDENCE))
    if "hpa_locations" in snapshot:
        found = {e.column: pl.col("locations").list.contains(e.name) for e in ENDPOINTS if e.name in _LOCATIONS}
        measured.append(read_locations(snapshot.path("hpa_locations")).select(_GENE, **found))
    if "gtex_tissues" in snapshot:
        measured.append(tissue_specific(read_expression(snapshot.path("gtex_tissues"))))
    if "hpa_tissues" in snapshot:
        measured.append(tissue_enriched(read_expression(snapshot.path("hpa_tissues"))))
    for rows in measured:
        gene = rows.columns[0]
        agreed = rows.unique().unique(gene, keep="none")  # a gene whose rows disagree counts as not measured
        genes = genes.join(agreed, on=gene, how="left", maintain_order="left")
    return genes


def tissue_specific(expression: pl.DataFrame) -> pl.DataFrame:
    """Call genes specific by Yanai's tau: 0 if every tissue has the same level, 1 if only one has any."""
    logged = (_LEVEL + 1).log(2)
    tau = (1 - logged / logged.max()).sum() / (pl.len() - 1)
    specific = pl.when(_LEVEL.max() >= DETECTED_FROM, pl.len() > 1).then(tau.round(9) >= SPECIFIC_FROM_TAU)
    return expression.group_by(_GENE).agg(t2_tissue_specific=specific)


def tissue_enriched(expression: pl.DataFrame) -> pl.DataFrame:
    organs = expression.group_by(_GENE, pl.col("tissue").replace(_ORGAN_OF)).agg(_LEVEL.max())
    first, second = _LEVEL.max(), _LEVEL.top_k(2).min()
    enriched = pl.when(pl.len() > 1).then((first >= DETECTED_FROM) & (first >= ENRICHED_FOLD * second))
    return organs.group_by(_GENE).agg(t2_tissue_enriched=enriched)


def summary_table(genes: pl.DataFrame) -> list[JsonValue]:
    return [
        {
            "Endpoint": endpoint.name,
            "Positive if": endpoint.positive,
            "Measured": genes[endpoint.column].count(),
            "Positive": genes.filter(endpoint.column).height,
        }
        for endpoint in ENDPOINTS
        if endpoint.column in genes
    ]


def with_labels(genes: pl.DataFrame, annotations: Annotations, sizes: Terms) -> pl.DataFrame:
    return _with_lists(genes, {"t1_terms": label_pairs(annotations, sizes.min_genes, sizes.max_genes)})


def with_gains(genes: pl.DataFrame, earlier: Annotations, current: Annotations, sizes: Terms) -> pl.DataFrame:
    """Add T3's columns: the terms that each gene had at the earlier date, and those that it has gained.

    The terms are those that were labels at the earlier date, so nothing in training depends on a later one.
    """
    training = label_pairs(earlier, sizes.min_genes, sizes.max_genes)
    then, now = (found.pairs.join(training, on="term", how="semi") for found in (earlier, current))
    gained = now.filter("experimental", ~pl.col("gene_id").is_in(earlier.studied.implode()))
    families = genes.select("gene_id", family="gene_group_id").explode("family").drop_nulls()
    held_by_relative = (
        gained.join(families, on="gene_id")
        .join(training.join(families, on="gene_id"), on=["family", "term"], suffix="_of_relative")
        .filter(pl.col("gene_id") != pl.col("gene_id_of_relative"))
    )
    lists = (
        training,
        then.filter(~pl.col("reviewed")),
        gained,
        gained.join(training, on=_PAIR, how="anti"),
        gained.join(held_by_relative, on=_PAIR, how="anti"),
        pl.concat([then, now]).join(gained, on="gene_id", how="semi"),
    )
    return _with_lists(genes, dict(zip(TEMPORAL_COLUMNS, lists, strict=True)))


def _with_lists(genes: pl.DataFrame, pairs_by_column: dict[str, pl.DataFrame]) -> pl.DataFrame:
    for column, pairs in pairs_by_column.items():
        lists = pairs.group_by("gene_id").agg(pl.col("term").unique().cast(pl.String).sort().alias(column))
        genes = genes.join(lists, on="gene_id", how="left", maintain_order="left")
    return genes.with_columns(pl.col(list(pairs_by_column)).fill_null([]))


def partners_of(genes: pl.Series, screened: Sequence[int], effects: NDArray[np.float64]) -> pl.Series:
    """Find each gene's partners by Pearson correlation, closest first. Null if it has no profile.

    `screened` is sorted, so a tie goes to the lower id. A missing effect counts as the gene's mean.
    """
    varies = np.fmax.reduce(effects, axis=1, initial=-np.inf) > np.fmin.reduce(effects, axis=1, initial=np.inf)
    usable = varies & np.isin(screened, genes.to_numpy())
    ids, profiles = np.asarray(screened)[usable], effects[usable]
    partners = {}
    if len(ids) > PARTNERS + 1:  # with fewer, no gene is left to be a negative
        profiles = np.nan_to_num(profiles - np.nanmean(profiles, axis=1, keepdims=True), copy=False)
        profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
        for start in range(0, len(ids), _BLOCK_GENES):
            for row, correlations in enumerate(
                (profiles[start : start + _BLOCK_GENES] @ profiles.T).round(_DECIMALS), start
            ):
                correlations[row] = -np.inf
                [best] = np.nonzero(correlations >= np.partition(correlations, -PARTNERS)[-PARTNERS])
                closest = best[np.argsort(-correlations[best], kind="stable")[:PARTNERS]]
                partners[int(ids[row])] = list(map(str, ids[closest]))
    return pl.Series([partners.get(gene) for gene in genes], dtype=pl.List(pl.String))


def gene_folds() -> pl.Expr:
    """Assign each gene a fold by its id alone, so that it is the same in every release."""
    return hashed("fold", "source_id", 12).str.to_integer(base=16) % FOLDS


def family_folds(genes: pl.DataFrame) -> pl.Series:
    """Assign each family to one fold. A gene whose families lie in different folds has none.

    Genes in several families chain most families into one cluster, too large for a fold. So families are merged in
    the order of the genes that they share, as long as the cluster stays within half a fold.
    """
    memberships = [
        sorted(set(families)) or [f"gene:{gene}"] for gene, families in genes["source_id", "gene_group_id"].rows()
    ]
    sizes = Counter(families[0] for families in memberships)
    shared = Counter(pair for families in memberships for pair in combinations(families, 2))
    clusters = DisjointSet(sorted({family for families in memberships for family in families}))
    for pair in sorted(shared, key=lambda pair: (-shared[pair], text_hash(*pair))):
        first, second = clusters[pair[0]], clusters[pair[1]]
        if first != second and (size := sizes[first] + sizes[second]) <= genes.height / FOLDS / 2:
            clusters.merge(first, second)
            sizes[clusters[first]] = size

    fold_of: dict[str, int] = {}
    filled = [0] * FOLDS
    for members in sorted(clusters.subsets(), key=lambda found: (-sizes[clusters[min(found)]], text_hash(min(found)))):
        fold = min(range(FOLDS), key=filled.__getitem__)
        filled[fold] += sizes[clusters[min(members)]]
        fold_of |= dict.fromkeys(members, fold)
    folds = ({fold_of[family] for family in families} for families in memberships)
    return pl.Series([min(found) if len(found) == 1 else None for found in folds], dtype=pl.Int64)
