"""What is asked about each gene or other named thing, and the prompts that follow from it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import Template

from bioblind._dataset.prompts import as_fixed_text, read_template
from bioblind._io.rendering import one_line
from bioblind._sources.recipe import numbered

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
    is_dated: bool = False
    """Whether the rows have the column `first published`, of dates. It gives the splits `recent` and `older`."""
    entity: str = "gene"
    """The word for what an item is about, in prompts, masks and the name test."""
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


def write_prompt(asked: GeneQuestion, labels: Sequence[str], texts: Mapping[str, str]) -> str:
    """Write the template of a prompt that shows these texts, each under its heading."""
    names = zip(asked.masks, asked.each(asked.entity[0].upper() + asked.entity[1:]), strict=True)
    headings = {**dict(names), **texts}
    return Template(read_template(__package__)).safe_substitute(
        question=as_fixed_text(asked.question.strip()),
        entity=as_fixed_text(asked.entity),
        labels=as_fixed_text(", ".join(json.dumps(label, ensure_ascii=False) for label in labels)),
        texts="\n".join(f"{as_fixed_text(one_line(heading))}: ${name}" for name, heading in headings.items()),
    )
