"""The policy that the GO questions and the gene probes share."""

from typing import Annotated

from pydantic import Field

from bioblind._core.settings import Strict
from bioblind.redaction.policy import BlindingPolicy


class Terms(Strict):
    min_genes: Annotated[int, Field(ge=1)] = 20
    max_genes: Annotated[int, Field(ge=1)] = 1000


class TermPolicy(Strict):
    terms: Terms = Terms()
    blinding: BlindingPolicy = BlindingPolicy()
