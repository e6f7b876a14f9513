"""recipe.toml: which of a table's columns are the gene, the label and the texts."""

import re
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from bioblind._core.settings import Strict
from bioblind._dataset.conventions import KEY_COLUMNS
from bioblind._genes.masking import Unit
from bioblind._io.tables.layout import header_key
from bioblind.redaction.policy import Phrase

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Texts = Annotated[list[Text], BeforeValidator(_as_list)]

_OUR_COLUMNS = {
    *KEY_COLUMNS,
    *(
        "id",
        "prompt",
        "canary",
        "answer",
        "gene",
        "catalogue_id",
        "gene_id",
        "swapped_gene",
        "name",
        "aliases",
        "widened",
    ),
    *("in_matched", "config", "run", "model", "prediction", "response", "confidence", "correct", "outcome", "place"),
    *("row", "rank", "len", "crowd", "usable", "strict", "remark", "row_position", "majority"),
}


class Recipe(Strict):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
    question: Text
    label: Text
    gene: Text
    text: Annotated[Texts, Field(min_length=1)]
    id: Text | None = None
    aliases: Texts = Field(default_factory=list)
    labels: dict[Text, Text] = Field(default_factory=dict)
    redact: Annotated[list[Phrase], BeforeValidator(_as_list)] = Field(default_factory=list)
    redact_by: Unit = "word"
    blind_by: Unit = "word"
    match_on: Texts = Field(default_factory=list)
    group: Text | None = None
    licence: Text | None = None
    citation: str = ""

    @model_validator(mode="after")
    def _keeps_the_label_out(self) -> Self:
        for key, columns in {"text": self.text, "match_on": self.match_on, "gene": [self.gene]}.items():
            if header_key(self.label) in map(header_key, columns):
                raise ValueError(f"{key} names the label's column {self.label!r}, expected other columns")
        classes = set(self.labels.values())
        if self.labels and len({label.lower() for label in classes}) < max(2, len(classes)):
            raise ValueError("labels must give at least two classes, which differ in more than case")
        return self

    @property
    def text_fields(self) -> dict[str, str]:
        """Each text's field in the release, with its column in the table."""
        return _fields(self.text, taken=())

    @property
    def match_fields(self) -> dict[str, str]:
        return _fields(self.match_on, taken=self.text_fields)

    @property
    def hub_licence(self) -> str:
        if self.licence is None:
            return "unknown"
        spelt_as_an_id = re.sub(r"\s+", "-", self.licence.lower())
        is_known = re.fullmatch(
            r"cc0-1\.0|cc-by(?:-nc)?(?:-sa|-nd)?-\d\.\d|mit|apache-2\.0|odbl|odc-by|pddl", spelt_as_an_id
        )
        return spelt_as_an_id if is_known else "other"


def _fields(columns: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for column in dict.fromkeys(columns):
        name = re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")
        while (
            not name[:1].isalpha() or name in {*_OUR_COLUMNS, *taken, *fields} or name.startswith(("reply_", "shown_"))
        ):
            name = f"table_{name}"
        fields[name] = column
    return fields
