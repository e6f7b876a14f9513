"""The standard configs. A builder says what an item is, and the swaps, crowds and look-alikes follow from that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import polars as pl

from bioblind._core.errors import listing
from bioblind._core.frames import for_each_distinct
from bioblind._dataset import FAMILY, JOINT, LOOKALIKE, LOOKALIKE_CONFIG, PUBLIC_AFTER, SYMBOL_ONLY, each_name
from bioblind._dataset.dating import Dating
from bioblind._dataset.declaration import Config, Draft, Purpose, Split, Tables
from bioblind._dataset.prompts import placeholder_fields
from bioblind._dataset.selection import Selection, matched
from bioblind.redaction.crowds import CROWD, coarse_pair, shared_evidence
from bioblind.redaction.lookalikes import draw_lookalikes, lookalike_config
from bioblind.redaction.masking import Masker
from bioblind.redaction.swapping import swapped_config, swapped_symbols

_CONTEXT = "whole context"
_HIDDEN = pl.lit("")


@dataclass(frozen=True)
class Text:
    """A field of the prompt, by the column that holds it in each config. Where that is None, it is left out.

    Args:
        main: In `main`.
        blinded: In `counterfactual`.
        strict: In `counterfactual_strict`, which is made only if some text differs there from both others.
        original: Upstream's text, if `main` shows a redacted one. Reports and spot checks show what was removed.
    """

    main: str | None = None
    blinded: str | None = None
    strict: str | None = None
    original: str | None = None

    @classmethod
    def everywhere(cls, column: str) -> Self:
        """Show one column in all three configs."""
        return cls(column, column, column)


@dataclass(frozen=True, kw_only=True, eq=False)
class Identity:
    """Which gene, or other named thing, an item is about.

    Args:
        key: The column by which `names` knows it.
        symbol: The column with the name that `main` shows.
        names: All that the leak scan looks for, in the columns `gene`, `name` and `is_symbol`.
        entity: The word for it.
        full_name: The column for the field `name` of the name test, where the catalogue gives none.
        texts: The texts that belong to the identity, such as a variant's HGVS names.
        pool: A column within whose values symbols are swapped, such as the organism.
        catalogue: The genes from which to draw look-alikes, as `draw_lookalikes` takes them.
        lookalike: Or else a column that gives each item's look-alike.
    """

    key: str
    symbol: str
    names: pl.DataFrame
    entity: str = "gene"
    full_name: str | None = None
    texts: Sequence[str] = ()
    pool: str | None = None
    catalogue: pl.DataFrame | None = None
    lookalike: str | None = None


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the name test shows, as far as a whole crowd shares it.

    Args:
        prompt: The template of its steps.
        columns: The column of each field, of text or of lists. Each in turn divides the crowds.
        crowd: The fewest genes that share a prompt.
        describe_list: Turns the column with the elements that a crowd shares into text.
    """

    prompt: str
    columns: Mapping[str, str]
    crowd: int = CROWD
    describe_list: Callable[[str], pl.Expr] = lambda column: pl.col(column).list.join("; ")


@dataclass(frozen=True, kw_only=True)
class Item:
    """What an item is. Its label is the column `label`.

    Args:
        prompt: The template of `main`. Its placeholders are the fields of every config, in order.
        identity: What it is about.
        texts: What else it shows, by field.
        context: The texts that are part of the question, which every config shows.
        evidence: What the name test shows. Without it there are no crowds.
        dating: How to draw the splits `recent` and `older`, if its label can be dated.
        symbol_only: Whether to add a config with the name and the context alone.
        strict_hides_full_name: Whether `counterfactual_strict` lacks full names, even if `counterfactual` may not.
        variants: Further configs, each with the columns that it shows beside those of `main`.
        descriptions: For the card, what a config shows.
    """

    prompt: str
    identity: Identity
    texts: Mapping[str, Text]
    context: Sequence[str] = ()
    evidence: Evidence | None = None
    dating: Dating | None = None
    symbol_only: bool = False
    strict_hides_full_name: bool = False
    variants: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)


def standard_draft(
    selection: Selection, item: Item, masker: Masker, *, splits: Sequence[Split] = (), key: Sequence[str] = ()
) -> Draft:
    """Draft every standard config that the items can support.

    Args:
        selection: The items, with the columns that `item` names.
        item: What an item is.
        masker: Judges which symbols and look-alikes may stand for an item's own.
        splits: Those with `matched_on` are drawn here. Any other needs its column.
        key: The key's further columns. It may name `swapped_gene`, `swapped_item_id`, `lookalike` and `family`.
    """
    items = _add_lookalikes(_add_context(selection.kept, item), item, masker)
    left_out = {}
    if item.evidence and (needed := _needed_for_crowds(items, item, item.evidence.crowd)):
        item, left_out["The coarse pair"] = replace(item, evidence=None), needed
    if item.symbol_only and _has_two_labels_for_a_name(items, item):
        needed = f"one label for each {item.identity.entity}, or a context that tells its items apart"
        item, left_out[f"The config {SYMBOL_ONLY}"] = replace(item, symbol_only=False), needed

    configs = [*_masked_configs(item, masker), *_named_steps(item, masker)]
    if (item.evidence or item.symbol_only) and LOOKALIKE in items and items[LOOKALIKE].count():
        configs.append(_lookalike_step(configs, item, masker))
    elif LOOKALIKE in key:
        key = [column for column in key if column not in (LOOKALIKE, FAMILY)]
        left_out[f"The config {LOOKALIKE_CONFIG}"] = "a name test, and look-alikes, as from gene_info or hgnc"
    configs = [replace(each, description=item.descriptions.get(each.name, each.description)) for each in configs]
    originals = {name: text.original for name, text in item.texts.items() if text.original}
    tables = Tables(configs, splits, key, originals)
    arrange = partial(_arrange, item=item, masker=masker, tables=tables)
    if item.dating:
        tables = replace(tables, splits=[*splits, *item.dating.splits], key=[*key, *item.dating.key])
    return Draft(selection.with_rows(items), tables, item.identity.names, arrange, left_out=left_out)


def _fields(prompt: str, shown: Mapping[str, pl.Expr]) -> dict[str, pl.Expr]:
    return {name: shown.get(name, _HIDDEN) for name in placeholder_fields(prompt)}


def _columns(columns: Mapping[str, str | None]) -> dict[str, pl.Expr]:
    return {name: pl.col(column) for name, column in columns.items() if column}


def _names(symbol: pl.Expr, masker: Masker) -> dict[str, pl.Expr]:
    return dict(zip(masker.masks, each_name(symbol, len(masker.masks)), strict=True))


def _context(item: Item) -> dict[str, pl.Expr]:
    return _columns({name: item.texts[name].blinded for name in item.context})


def _masked_configs(item: Item, masker: Masker) -> Iterator[Config]:
    """Declare the configs that show the item's texts."""
    entity, texts = item.identity.entity, item.texts

    def config(name: str, purpose: Purpose, description: str, shown: Mapping[str, pl.Expr]) -> Config:
        hides_full_name = purpose == "blinded" and masker.full_names
        return Config(name, purpose, description, _fields(item.prompt, shown), item.prompt, hides_full_name)

    named = _names(pl.col(item.identity.symbol), masker) | _columns({name: text.main for name, text in texts.items()})
    yield config("main", "main", f"The {entity}'s name and its texts, without label language", named)
    for name, columns in item.variants.items():
        yield config(name, "variant", f"Also {listing(columns)}", named | _columns(columns))

    masks = {name: pl.lit(mask) for name, mask in masker.masks.items()}
    masked = f"`main` with {' and '.join(f'`{mask}`' for mask in masker.masks.values())} wherever the {entity} is named"
    blinded_texts = _columns({name: text.blinded for name, text in texts.items()})
    yield (blinded := config("counterfactual", "blinded", masked, masks | blinded_texts))
    if any(text.strict not in (None, text.main, text.blinded) for text in texts.values()):
        ablation = f"Also without what singles the {entity} out. An ablation: it removes evidence too"
        strict_texts = _columns({name: text.strict for name, text in texts.items()})
        strict = config("counterfactual_strict", "blinded", ablation, masks | strict_texts)
        yield replace(strict, hides_full_name=masker.full_names or item.strict_hides_full_name)
    may_hold_masks = [name for name in blinded_texts if texts[name].blinded != texts[name].main]
    swappable = [name for name in may_hold_masks if name not in item.identity.texts]
    yield swapped_config(blinded, *swappable, donor=f"another {entity}'s name", masks=masker.masks)


def _named_steps(item: Item, masker: Masker) -> Iterator[Config]:
    """Declare the configs that show the name without the texts, and the same without the name."""
    identity = item.identity
    # A look-alike's names come from the catalogue, so the item's own must too.
    own = _names(_from_catalogue(identity, "own_symbol", pl.col(identity.symbol)), masker)
    if item.symbol_only:
        fields = _fields(item.prompt, own | _context(item))
        yield Config(SYMBOL_ONLY, "variant", "The name without the texts", fields, item.prompt)
    if evidence := item.evidence:
        own |= _columns({name: item.texts[name].main for name in identity.texts})
        if identity.full_name:
            own["name"] = _from_catalogue(identity, "own_name", pl.col(identity.full_name))
        shared = _context(item) | {name: pl.col(f"shared {name}") for name in evidence.columns}
        others = {name: column for name, column in _fields(evidence.prompt, shared).items() if name not in own}
        description = f"Only what a whole crowd of {identity.entity}s has in common"
        named, nameless = coarse_pair(
            others, own, evidence.prompt, evidence.crowd, description, masker.masks, identity.entity
        )
        yield from (named, replace(nameless, hides_full_name=masker.full_names))


def _from_catalogue(identity: Identity, column: str, otherwise: pl.Expr) -> pl.Expr:
    return otherwise if identity.catalogue is None else pl.coalesce(column, otherwise)


def _lookalike_step(configs: Sequence[Config], item: Item, masker: Masker) -> Config:
    *_, named = (config for config in configs if config.purpose == "variant")
    identity = _names(pl.col(LOOKALIKE), masker)
    if item.evidence and item.identity.full_name:
        identity["name"] = _from_catalogue(item.identity, "lookalike_name", _HIDDEN)
    what = f"another {item.identity.entity} whose name means the same"
    return replace(lookalike_config(named, identity, what, masks=masker.masks), hides_full_name=masker.full_names)


def _add_context(items: pl.DataFrame, item: Item) -> pl.DataFrame:
    """Add `_CONTEXT`, which is equal for the items that ask the same of their names."""
    parts = [
        column.list.join(JOINT) if items.select(column).dtypes == [pl.List] else column
        for column in _context(item).values()
    ]
    return items.with_columns(pl.concat_str(parts or [_HIDDEN], separator=JOINT).alias(_CONTEXT))


def _add_lookalikes(items: pl.DataFrame, item: Item, masker: Masker) -> pl.DataFrame:
    """Add each item's look-alike, which needs one for every member, and its family within its context."""
    identity = item.identity
    if identity.lookalike:
        given = pl.col(identity.lookalike).fill_null("")
        fair = for_each_distinct(lambda own, name: "" if masker.needs_mask(own, name) else name, identity.key, given)
        return items.with_columns(fair.replace("", None).alias(LOOKALIKE), pl.lit(None, pl.String).alias(FAMILY))
    if identity.catalogue is None:
        return items
    members = each_name(pl.col(identity.key), len(masker.masks))
    genes = pl.concat(items.select(member).to_series() for member in members)
    drawn = draw_lookalikes(genes, identity.catalogue, masker.blinder, masker.redactor)

    def of_all_members(column: pl.Series) -> pl.Expr:
        parts = (gene.replace_strict(drawn["gene"], column, default=None, return_dtype=pl.String) for gene in members)
        return pl.concat_str(parts, separator=JOINT).alias(column.name)

    items = items.with_columns(map(of_all_members, drawn.drop("gene")))
    return items.with_columns(pl.concat_str(FAMILY, _CONTEXT, separator=" ").str.strip_chars())


def _needed_for_crowds(items: pl.DataFrame, item: Item, crowd: int) -> str | None:
    """Say what the items lack to form crowds. None if they lack nothing."""
    contexts = items.group_by(_CONTEXT).agg(names=pl.col(item.identity.key).n_unique())
    rare = contexts.filter(pl.col("names") < crowd)[_CONTEXT].sort()
    where = f" in each context, which {listing(map(repr, rare), 3)} lacks" if item.context else ""
    return f"{crowd} {item.identity.entity}s{where}" if rare.len() else None


def _has_two_labels_for_a_name(items: pl.DataFrame, item: Item) -> bool:
    return bool(items.select((pl.col("label").n_unique().over(item.identity.key, _CONTEXT) > 1).any()).item())


def _arrange(items: pl.DataFrame, item: Item, masker: Masker, tables: Tables) -> pl.DataFrame:
    """Add what depends on which other items there are: swapped names, splits and crowds."""
    identity = item.identity

    def suits(own: str, symbol: str) -> bool:
        return not masker.needs_mask(own, symbol)

    items = items.with_columns(
        swapped_symbols(items, identity.key, identity.symbol, suits, pool=identity.pool, members=len(masker.masks))
    )
    if "swapped_item_id" in tables.key:
        donors = items.unique(identity.key, keep="first")
        of_donor = pl.col("swapped from").replace_strict(donors[identity.key], donors["item_id"], default=None)
        items = items.with_columns(swapped_item_id=of_donor)
    for split in (split for split in tables.splits if split.matched_on):
        items = items.with_columns(matched(items, split.matched_on, split.labels, split.most).alias(split.column))
    if item.dating and PUBLIC_AFTER in items:
        items = item.dating.draw(items)
    if not (evidence := item.evidence):
        return items

    def shared_text(column: str) -> pl.Expr:
        is_list = items.schema[column] == pl.List
        return evidence.describe_list(f"shared_{column}") if is_list else pl.col(f"shared_{column}")

    dividing = [*([_CONTEXT] if item.context else []), *evidence.columns.values()]
    shared = shared_evidence(items, identity.key, dividing, evidence.crowd)
    return items.hstack(shared.select(shared_text(of).alias(f"shared {name}") for name, of in evidence.columns.items()))
