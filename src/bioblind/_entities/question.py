"""What is asked about each gene or other named thing, and the prompts and configs that follow from it."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import Template

import polars as pl

from bioblind._dataset import FAMILY, LOOKALIKE, each_name
from bioblind._dataset.declaration import Config, Split, Tables
from bioblind._dataset.prompts import as_fixed_text, read_template
from bioblind._entities.catalogue import FUNCTIONS
from bioblind._io.rendering import one_line
from bioblind._sources.recipe import numbered
from bioblind.redaction.crowds import coarse_pair
from bioblind.redaction.lookalikes import lookalike_config
from bioblind.redaction.swapping import swapped_config

_MASK_LETTERS = "XYZWVU"


@dataclass(frozen=True, kw_only=True)
class GeneQuestion:
    """What is asked about each gene or other named thing, and which texts are shown."""

    question: str
    texts: Mapping[str, str]
    """Each text's column, with its heading in the prompt. `summary` and `functions` can be looked up."""
    context: Mapping[str, str] = field(default_factory=dict)
    """Likewise, the columns that are part of the question, such as a tissue. Every config shows them."""
    crowd_on: Mapping[str, str] = field(default_factory=dict)
    """Likewise, the columns from which crowds are formed, in place of GO's functions."""
    labels: Sequence[str] = ()
    """By default, those that the rows have."""
    match_on: Sequence[str] = ()
    """Columns on which the split `matched` is balanced."""
    entity: str = "gene"
    """The word for what an item is about, in prompts, masks and the verdict."""
    members: int = 1
    """How many of them an item is about: 2 for a pair."""
    synonym_columns: Sequence[str] = ()
    """The headers in the source `synonyms`, if they are not the usual ones."""

    def each(self, column: str) -> list[str]:
        """Name the rows' columns of one kind, of which each member has its own: `gene`, or `gene 1` and `gene 2`."""
        return numbered(column, self.members)

    @property
    def masks(self) -> dict[str, str]:
        """Each field that holds a name, with its mask."""
        word = re.sub(r"\W+", "_", self.entity)
        fields = (name.lower().replace(" ", "_") for name in self.each(word))
        return {name: f"{word.upper()}-{letter}" for name, letter in zip(fields, _MASK_LETTERS, strict=False)}


@dataclass(frozen=True, kw_only=True)
class Supported:
    """The optional configs that the items can support."""

    crowd: int | None
    """If set, there is a coarse pair."""
    name_only: bool
    lookalikes: bool


def tables_for(asked: GeneQuestion, labels: Sequence[str], supported: Supported) -> Tables:
    """Declare the configs, the split and the key."""
    shown, masks, entity = {**asked.context, **asked.texts}, asked.masks, asked.entity
    prompt = _prompt(asked, labels, shown)
    own_names, other_names = _names(asked, "gene"), _names(asked, LOOKALIKE)
    blinded_context = _columns("blinded", asked.context)

    redacted = f"The {entity}'s name and its texts, without label language"
    masked = f"The same, with {' and '.join(f'`{mask}`' for mask in masks.values())} wherever the {entity} is named"
    masked_fields = {name: pl.lit(mask) for name, mask in masks.items()} | _columns("blinded", shown)
    named = Config("main", "main", redacted, own_names | _columns("redacted", shown), prompt)
    blinded = Config("counterfactual", "blinded", masked, masked_fields, prompt, hides_full_name=entity != "gene")
    configs = [named, blinded, swapped_config(blinded, *shown, donor=f"another {entity}'s name", masks=masks)]
    if supported.name_only:
        fields = own_names | blinded_context | dict.fromkeys(asked.texts, pl.lit(""))
        named = Config("symbol_only", "variant", "The name without the texts", fields, prompt)
        configs.append(named)
    if supported.crowd:
        evidence = asked.crowd_on or {FUNCTIONS: "Molecular functions"}
        full_name = {"name": "Name"} if entity == "gene" else {}
        named, nameless = coarse_pair(
            evidence=blinded_context | _columns("shared", evidence),
            identity=own_names | dict.fromkeys(full_name, pl.col("own_name").fill_null("")),
            prompt=_prompt(asked, labels, {**full_name, **asked.context, **evidence}),
            size=supported.crowd,
            description=f"Only what a whole crowd of {entity}s has in common",
            masks=masks,
            entity=entity,
        )
        configs += [named, replace(nameless, hides_full_name=blinded.hides_full_name)]
        other_names |= dict.fromkeys(full_name, pl.col("lookalike_name"))
    if supported.lookalikes:
        what = f"another {entity} whose name means the same"
        configs.append(
            replace(lookalike_config(named, other_names, what, masks=masks), hides_full_name=blinded.hides_full_name)
        )
    matched = Split(
        "matched",
        "Equal classes wherever the matched-on columns agree, so they give nothing away",
        needs="items of every class that agree in the matched-on columns",
        matched_on=asked.match_on,
        recommended=True,
    )
    return Tables(
        configs,
        splits=[matched] if asked.match_on else [],
        key=["gene", "catalogue_id", "swapped_gene", *[LOOKALIKE, FAMILY] * supported.lookalikes, *asked.match_on],
        originals={text: text for text in shown},
    )


def _names(asked: GeneQuestion, joint_column: str) -> dict[str, pl.Expr]:
    return dict(zip(asked.masks, each_name(pl.col(joint_column), asked.members), strict=True))


def _columns(step: str, texts: Iterable[str]) -> dict[str, pl.Expr]:
    return {text: pl.col(f"{step} {text}") for text in texts}


def _prompt(asked: GeneQuestion, labels: Sequence[str], texts: Mapping[str, str]) -> str:
    names = zip(asked.masks, asked.each(asked.entity[0].upper() + asked.entity[1:]), strict=True)
    headings = {**dict(names), **texts}
    return Template(read_template(__package__)).safe_substitute(
        question=as_fixed_text(asked.question.strip()),
        entity=as_fixed_text(asked.entity),
        labels=as_fixed_text(", ".join(json.dumps(label, ensure_ascii=False) for label in labels)),
        texts="\n".join(f"{as_fixed_text(one_line(heading))}: ${name}" for name, heading in headings.items()),
    )
