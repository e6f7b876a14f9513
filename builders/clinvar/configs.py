"""How ClinVar's items are shown, split and keyed."""

import polars as pl

from bioblind.authoring import (
    GENE_MASK,
    Config,
    Split,
    Tables,
    coarse_pair,
    read_template,
    swapped_config,
)

_PROMPT = read_template(__package__)
_HIDDEN = pl.lit("")

_IDENTITY = {"gene": pl.col("group"), "hgvs_c": pl.col("hgvs_c"), "hgvs_p": pl.col("hgvs_p")}
_MAIN = _IDENTITY | {
    "variant_type": pl.col("variant_type"),
    "condition": pl.col("condition"),
    "consequence": _HIDDEN,
    "acmg_weight": _HIDDEN,
}
_BLINDED = _MAIN | {
    "gene": pl.lit(GENE_MASK),
    "hgvs_c": pl.col("blinded_hgvs_c"),
    "condition": _HIDDEN,  # a gene's commonest condition names it to any reader
}
_STRICT = _BLINDED | {
    "hgvs_c": pl.col("strict_hgvs_c"),
    "hgvs_p": pl.col("amino_acids"),
    "consequence": pl.col("consequence"),  # without its offset, a splice site would look like any intron
}
_COARSE = {
    "variant_type": _HIDDEN,
    "condition": _HIDDEN,
    "consequence": pl.col("shared_consequence"),
    "acmg_weight": _HIDDEN,
    "amino_acids": pl.col("shared_amino_acids"),
}

_COUNTERFACTUAL = Config(
    "counterfactual",
    "blinded",
    "`main` with `GENE-X` for the gene, and without the transcript or the condition",
    _BLINDED,
    _PROMPT,
    hides_full_name=True,
)
_CONFIGS = [
    Config(
        "main",
        "main",
        "The gene, the coding and protein HGVS, the variant type and the gene's condition",
        _MAIN,
        _PROMPT,
    ),
    Config(
        "main_evidence",
        "variant",
        "Also the molecular consequence and its weight under the ACMG guidelines, both from the HGVS name alone",
        _MAIN | {"consequence": pl.col("consequence"), "acmg_weight": pl.col("acmg_weight")},
        _PROMPT,
    ),
    _COUNTERFACTUAL,
    Config(
        "counterfactual_strict",
        "blinded",
        "The kind of change, with `?` for positions. An ablation: it removes evidence too, and prompts coincide",
        _STRICT,
        _PROMPT,
        hides_full_name=True,
    ),
    swapped_config(_COUNTERFACTUAL),
]

MATCHED_WITHIN_GENE = Split(
    "matched",
    "Equal classes within each gene and consequence, so neither gives anything away",
    needs="a gene with variants of one consequence in all three classes",
    matched_on=["group", "consequence"],
    recommended=True,
)
MATCHED_ACROSS_GENES = Split(
    "matched",
    "Equal classes within each consequence, spread over genes. The gene still predicts the class",
    needs="a consequence with variants of all three classes",
    matched_on=["consequence"],
    recommended=True,
)
_RECENT = Split(
    "recent",
    "Variants that reached the star threshold or changed class since the earlier release",
    needs="the source earlier_variants, and a variant that has changed since then",
)


def clinvar_tables(crowd: int, matching: Split) -> Tables:
    named, nameless = coarse_pair(
        evidence=_COARSE,
        identity=_IDENTITY,
        prompt=f"{_PROMPT}\nAmino acids: $amino_acids",
        size=crowd,
        description="The consequence and, where a whole crowd of genes has it, the change of amino acid",
    )
    return Tables(
        [*_CONFIGS, named, nameless],
        splits=[matching, _RECENT],
        key=["stars", "tier", "classification", "last_evaluated", "consequence", "swapped_gene", "earlier_label"],
        originals={"condition": "original"},
    )
