"""Look-alikes: other genes whose names mean what an item's name means. Labels play no part in the choice.

A model that does better with a gene's own name than with a look-alike's must know the gene itself. So a look-alike
has to be close. One whose name says less, or something else, would make an honest model seem to recall.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._core.hashing import hashed
from bioblind._dataset import FAMILY, GENE_MASKS, LOOKALIKE, LOOKALIKE_CONFIG
from bioblind._dataset.declaration import Config, Purpose
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.kinds import without_member
from bioblind.redaction.label_language import Redactor

_FILLERS = {"protein", "subunit", "chain", "family", "member", "probable", "putative", "like", "homolog", "of", "kda"}
_FILLERS |= {"uncharacterized", "hypothetical"}
_MEMBER_OF_SYMBOL = re.compile(r"[-.]?\d+(?:\.\d+)?[A-Za-z]{0,2}$")

_SCHEMA = pl.Schema(dict.fromkeys(["gene", "own_symbol", "own_name", FAMILY, LOOKALIKE, "lookalike_name"], pl.String))


def draw_lookalikes(
    genes: pl.Series, catalogue: pl.DataFrame | None, blinder: Blinder, redactor: Redactor | None = None
) -> pl.DataFrame:
    """Draw a look-alike for each gene, from the genes of its organism whose names mean the same.

    `catalogue` has `gene`, `taxon`, `kind`, `symbol`, `name`, `is_unnamed` and `is_listed`, which bars a gene from
    being drawn. The result has a row for each of `genes` that the catalogue knows: `gene`, its `own_symbol`,
    `own_name` and `family`, and `lookalike` and `lookalike_name`. Both names are redacted alike.
    """
    if catalogue is None:
        return _SCHEMA.to_frame()
    redact = redactor.redact if redactor else str

    def suits(gene: str, symbol: str, name: str) -> bool:
        # ARHGDIB could pass for a misspelt ARHGDIA, and a name may not give the item away even so.
        is_other = blinder.blind(gene, symbol, full_names=True) == symbol and not blinder.names_the_gene(gene, name)
        return is_other and redact(symbol) == symbol

    is_item = pl.col("gene").is_in(genes.implode())
    catalogue = _with_families(catalogue, is_item)
    items = catalogue.filter(is_item)
    candidates = catalogue.filter(~pl.col("is_listed")).sort(hashed("lookalike", "gene"))
    in_family = {
        family: rows.select("gene", "symbol", "name", "form").rows()
        for (family,), rows in candidates.partition_by(FAMILY, as_dict=True).items()
    }

    drawn = []
    for gene, family, form, start in items.select("gene", FAMILY, "form", hashed("start", "gene", 8)).iter_rows():
        others = in_family.get(family, [])
        turn = int(start, 16) % max(1, len(others))
        same_form_first = sorted(others[turn:] + others[:turn], key=lambda other: other[3] != form)
        fitting = (
            (symbol, name) for other, symbol, name, _ in same_form_first if other != gene and suits(gene, symbol, name)
        )
        drawn.append(next(fitting, (None, None)))

    means_something = (pl.col("meaning") != "") | (pl.col("stem") != "")
    own = items.select("gene", own_symbol="symbol", own_name="name", family=pl.when(means_something).then(FAMILY))
    pairs = own.hstack(pl.DataFrame(drawn, {LOOKALIKE: pl.String, "lookalike_name": pl.String}, orient="row"))
    return pairs.with_columns(for_each_distinct(redact, name).alias(name) for name in ("own_name", "lookalike_name"))


def _with_families(catalogue: pl.DataFrame, is_item: pl.Expr) -> pl.DataFrame:
    """Add `FAMILY`, which genes share if their symbols have one stem and their names one meaning."""
    stem = pl.when("is_unnamed").then(pl.lit("")).otherwise(for_each_distinct(_stem_of, "symbol", "name"))
    related = catalogue.with_columns(stem=stem).filter(is_item.any().over("taxon", "kind", "stem"))
    return related.with_columns(meaning=for_each_distinct(_meaning_of, "symbol", "name")).with_columns(
        family=pl.format("{} {}: {} ({})", "taxon", "kind", "meaning", "stem"),
        form=pl.concat_str("symbol", "name").str.replace_all(r"\d+", "0"),
    )


def _stem_of(symbol: str, name: str) -> str:
    """Remove the member from a symbol: rpl-7A is an rpl, and Ppara is a Ppar if its name ends in alpha."""
    stem = _MEMBER_OF_SYMBOL.sub("", symbol)
    has_lettered_member = stem == symbol and len(symbol) > 3 and without_member(name) != name
    return (symbol[:-1] if has_lettered_member else stem or symbol).lower()


def _meaning_of(symbol: str, name: str) -> str:
    """List the words of a name, less its symbol, its member and the words that any name may have."""
    nameless = " ".join(
        word for word in name.split() if word.lower().strip(",()") not in (symbol.lower(), f"{symbol.lower()}p")
    )
    words = re.findall(r"[^\W_]+", without_member(nameless).lower())
    return " ".join(sorted(set(words) - _FILLERS))


def lookalike_config(
    named: Config,
    identity: Mapping[str, pl.Expr],
    what: str,
    purpose: Purpose = "lookalike",
    masks: Mapping[str, str] = GENE_MASKS,
) -> Config:
    """Copy the named side of a test of recall, with a look-alike's `identity`. An item that has none shows no name."""
    has_one = pl.col(LOOKALIKE).is_not_null()
    shown = {
        name: pl.when(has_one).then(field).otherwise(pl.lit(masks.get(name, ""))) for name, field in identity.items()
    }
    return replace(
        named,
        name=LOOKALIKE_CONFIG,
        purpose=purpose,
        description=f"`{named.name}` with the identity of a look-alike, if the item has one: {what}",
        fields={**named.fields, **shown},
    )
