"""T2: binary properties of a gene, measured outside GO. A gene that was not measured is null."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from pydantic import JsonValue

from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.clingen import SUFFICIENT_EVIDENCE, read_haploinsufficiency
from bioblind._sources.depmap import read_essentials
from bioblind._sources.gnomad import read_loeuf
from bioblind._sources.protein_atlas import read_expression, read_locations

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
    """`screened` are the genes of DepMap's effect matrix."""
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
    """Yanai's tau: 0 if every tissue has the same level, 1 if only one has any."""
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
