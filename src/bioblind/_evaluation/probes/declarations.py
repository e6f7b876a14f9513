"""What a submitter says an embedding was made from. Nothing here can check it."""

from collections.abc import Collection
from datetime import date
from pathlib import Path

from pydantic import RootModel

from bioblind._core.errors import InputError, listing
from bioblind._core.settings import Strict
from bioblind._dataset import WITH_UNIPROT
from bioblind._io.text import read_toml
from bioblind._release.manifest import Manifest


class Declaration(Strict):
    """What an embedding was made from. None means undeclared."""

    uses_text: bool | None = None
    generated_summaries: bool | None = None
    uniprot_function_text: bool | None = None
    inputs_date: date | None = None

    @property
    def is_filtered(self) -> bool:
        """Whether it is known to hold no text that was written from the labels."""
        texts = (self.generated_summaries, self.uniprot_function_text)
        return not any(texts) and (self.uses_text is False or None not in texts)

    def and_training(self, training: "Declaration") -> "Declaration":
        """Add a pretrained model's training to the declaration of these texts.

        For these texts under a pretrained model. Without the date of its training, the whole has no date.
        """
        return Declaration(
            uses_text=True,
            generated_summaries=training.generated_summaries or self.generated_summaries,
            uniprot_function_text=training.uniprot_function_text or self.uniprot_function_text,
            inputs_date=self.inputs_date and training.inputs_date and max(self.inputs_date, training.inputs_date),
        )

    def predates(self, annotations: date | None) -> bool:
        """Tell whether the embedding cannot have read of what was discovered after these annotations."""
        if self.uses_text is False and not (self.generated_summaries or self.uniprot_function_text):
            return True
        return self.inputs_date is not None and annotations is not None and self.inputs_date <= annotations


NO_TEXT = Declaration(uses_text=False, generated_summaries=False, uniprot_function_text=False)


def of_config(manifest: Manifest, config: str) -> Declaration:
    """Declare what a release's own texts are made from."""
    has_uniprot = config == WITH_UNIPROT
    roles = ["hgnc", "summaries", *(["uniprot"] if has_uniprot else [])]
    return Declaration(
        uses_text=True,
        generated_summaries=manifest.configs[config].purpose == "leaky_control",
        uniprot_function_text=has_uniprot,
        inputs_date=max(release_dates(manifest, *roles), default=None),
    )


def read_declarations(path: Path, names: Collection[str]) -> dict[str, Declaration]:
    declarations = read_toml(path, RootModel[dict[str, Declaration]]).root
    if not set(declarations) & set(names):
        raise InputError(
            f"{path}: expected a table named after an embedding ({listing(map(repr, names))}), "
            f"found {listing(map(repr, declarations)) or 'none'}."
        )
    return declarations


def release_dates(manifest: Manifest, *roles: str) -> list[date]:
    """List the dates of the sources in these roles.

    Empty unless every source in these roles has one. A month or a year counts as its first day.
    """
    try:
        texts = [source.released or "" for source in manifest.sources if source.role in roles]
        return [date.fromisoformat(f"{text}-01-01"[:10]) for text in texts]
    except ValueError:
        return []
