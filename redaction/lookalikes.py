"""Look-alikes: other genes whose names mean what an item's name means. Labels play no part in the choice.

A model that does better with a gene's own name than with a look-alike's must know the gene itself. So the two must
share a name that says what their product is. A stem alone (let, lin, mir) joins genes that are no relatives.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._core.hashing import hashed
from bioblind._dataset import FAMILY, GENE_MASKS, LOOKALIKE, LOOKALIKE_CONFIG
from bioblind._dataset.declaration import Config
from bioblind._sources.ncbi_gene import each_full_name
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.kinds import Kinds, without_member
from bioblind.redaction.label_language import Redactor
from bioblind.redaction.masking import Masker

_FILLERS = {"protein", "subunit", "chain", "family", "member", "probable", "putative", "like", "homolog", "of", "kda"}
_FILLERS |= {"uncharacterized", "hypothetical", "domain", "containing", "membrane", "transmembrane"}
_NAMES_A_PROTEIN = re.compile(r"\b[a-z]{3,}in\b", re.IGNORECASE)  # innexin, sirtuin
_HOW_IT_WAS_FOUND = re.compile(r"\b(?:interact|induc|upregul|downstream|defect|sequence similarity)", re.IGNORECASE)
_MEMBER_OF_SYMBOL = re.compile(r"[-.]?\d+(?:\.\d+)?[A-Za-z]{0,2}$")

_SCHEMA = pl.Schema(dict.fromkeys(["gene", "own_symbol", "own_name", FAMILY, LOOKALIKE, "lookalike_name"], pl.String))


def draw_lookalikes(
    genes: pl.Series, catalogue: pl.DataFrame | None, blinder: Blinder, redactor: Redactor | None = None
) -> pl.DataFrame:
    """Draw a look-alike for each gene, from the genes of its organism whose names mean the same.

    Args:
        genes: Those that need one.
        catalogue: `gene`, `taxon`, `kind`, `symbol`, `name`, `is_unnamed`, and `is_listed`, which bars a gene.
        blinder: Knows the names of `genes`, which a look-alike may not hold.
        redactor: Redacts both full names alike.

    Returns:
        `gene`, `own_symbol`, `own_name`, `family`, `lookalike` and `lookalike_name`, for each that the catalogue has.
    """
    if catalogue is None:
        return _SCHEMA.to_frame()
    masker = Masker(blinder, redactor, full_names=True)  # ARHGDIB could pass for a misspelt ARHGDIA

    def suits(gene: str, symbol: str, name: str) -> bool:
        return not (masker.needs_mask(gene, symbol) or blinder.names_the_gene(gene, name))

    is_item = pl.col("gene").is_in(genes.implode())
    catalogue = _add_families(catalogue, is_item, blinder.kinds)
    items = catalogue.filter(is_item)
    candidates = catalogue.filter(~pl.col("is_listed")).drop_nulls(FAMILY).sort(hashed("lookalike", "gene"))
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

    own = items.select("gene", own_symbol="symbol", own_name="name", family=FAMILY)
    pairs = own.hstack(pl.DataFrame(drawn, {LOOKALIKE: pl.String, "lookalike_name": pl.String}, orient="row"))
    return pairs.with_columns(
        for_each_distinct(masker.redact, name).alias(name) for name in ("own_name", "lookalike_name")
    )


def _add_families(catalogue: pl.DataFrame, is_item: pl.Expr, kinds: Kinds) -> pl.DataFrame:
    """Add `FAMILY`, which genes share if their symbols have one stem and their names one meaning.

    It is null if no name has a meaning. Of a gene's several names, the one that most genes share becomes its `name`.
    """
    stem = pl.when("is_unnamed").then(pl.lit("")).otherwise(for_each_distinct(_symbol_stem, "symbol", "name"))
    related = catalogue.with_columns(stem=stem).filter(is_item.any().over("taxon", "kind", "stem"))
    names = (
        related.with_columns(each_full_name(pl.col("name"))).explode("name").with_columns(pl.col("name").fill_null(""))
    )
    meaning = for_each_distinct(partial(_name_meaning, kinds), "symbol", "name").replace("", None)
    names = names.with_columns(family=pl.format("{} {}: {} ({})", "taxon", "kind", meaning, "stem"))
    commonest_first = names.sort(pl.col(FAMILY).count().over(FAMILY), descending=True, maintain_order=True)
    return commonest_first.unique("gene", keep="first", maintain_order=True).with_columns(
        form=pl.concat_str("symbol", "name").str.replace_all(r"\d+", "0")
    )


def _symbol_stem(symbol: str, name: str) -> str:
    """Remove the member from a symbol: rpl-7A is an rpl, and Ppara is a Ppar if its name ends in alpha."""
    stem = _MEMBER_OF_SYMBOL.sub("", symbol)
    has_lettered_member = stem == symbol and len(symbol) > 3 and without_member(name) != name
    return (symbol[:-1] if has_lettered_member else stem or symbol).lower()


def _name_meaning(kinds: Kinds, symbol: str, name: str) -> str:
    """List the words by which a name says what the product is. Empty if it says nothing, or only how it was found."""
    nameless = " ".join(
        word for word in name.split() if word.lower().strip(",()") not in (symbol.lower(), f"{symbol.lower()}p")
    )
    if _HOW_IT_WAS_FOUND.search(nameless) or not (kinds.describes(nameless) or _NAMES_A_PROTEIN.search(nameless)):
        return ""
    words = re.findall(r"[^\W_]+", without_member(nameless).lower())
    return " ".join(sorted(set(words) - _FILLERS))


def lookalike_config(
    named: Config, identity: Mapping[str, pl.Expr], what: str, *, masks: Mapping[str, str] = GENE_MASKS
) -> Config:
    """Copy the last step of the name test, with a look-alike's `identity`. An item that has none is not asked.

    Args:
        named: The config to copy.
        identity: The look-alike's value of each field that holds the identity.
        what: For the card, what a look-alike is.
        masks: The mask of each field that holds a name.
    """
    has_one = pl.col(LOOKALIKE).is_not_null()
    shown = {
        name: pl.when(has_one).then(field).otherwise(pl.lit(masks.get(name, ""))) for name, field in identity.items()
    }
    return replace(
        named,
        name=LOOKALIKE_CONFIG,
        purpose="lookalike",
        description=f"`{named.name}` with the identity of a look-alike, if the item has one: {what}",
        fields={**named.fields, **shown},
        asked_where=LOOKALIKE,
        identity=list(identity),
    )
