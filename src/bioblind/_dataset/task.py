"""What a release says about itself, so that it can be verified, audited and scored without its builder."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from pydantic import Field, JsonValue

from bioblind._core.settings import Strict
from bioblind._dataset import GENE_MASK, SYMBOL_ONLY

Expectation = dict[str, Any]
"""Great Expectations' `type` and `kwargs`, with a `description`. `only_in` or `not_in` may list configs."""


class Reply(Strict):
    """The JSON object that the prompt asks for."""

    answer: str = "answer"
    """The key that holds the label."""
    required: Sequence[str] = ()
    """Its other required keys. Without any, a reply may be a bare label."""
    details: Sequence[str] = ()
    """The keys that a measure or the page reads."""
    facets: Sequence[str] = ()
    """The details by which the page can filter replies."""
    undecided: str | None = None
    """The label that a model may give to avoid deciding."""
    tool: dict[str, JsonValue] | None = None
    """The JSON schema of a tool through which a model can be made to answer."""


class Columns(Strict):
    """Which columns mean what. All but `choices` are the key's."""

    gene: str | None = None
    """Identifies an item's gene in `Draft.names`. None if there are no genes."""
    identity: str | None = None
    """Identifies what an item names, if that is not the gene. Each value counts once in every interval."""
    slices: Sequence[str] = ()
    """Results are broken down by these."""
    swapped_gene: str | None = None
    """The symbol that stands for the gene in a swapped config."""
    choices: str | None = None
    """For multiple choice, the field that lists the options in the labels' order. No other field may name one."""
    choice_sizes: str | None = None
    """How many genes each option is true of."""
    restating_label: Sequence[str] = ()
    """These say the label in upstream's words, so an erratum sets them too."""

    @property
    def unit(self) -> str | None:
        """The column whose items count as one: in intervals, and when some are held out."""
        return self.identity or self.gene


StepName = Literal["no_name", "lookalike", "own_name"]


class Step(Strict):
    """One step of the name test. Neighbouring steps differ only in the identity that they show."""

    name: StepName
    config: str
    title: str
    gain: str
    """What a gain over the step before can come from."""


class RecallTest(Strict):
    """The configs of the name test."""

    named: str
    blinded: str | None = None
    """The same evidence without the identity. If None, `named` shows no evidence, and is held against chance."""
    lookalike: str | None = None
    """The same as `named`, with a look-alike's identity. Without it, the verdict is never `found`."""

    @property
    def configs(self) -> list[str]:
        return list(filter(None, [self.named, self.blinded, self.lookalike]))

    def steps(self, configs: Collection[str]) -> list[Step]:
        """List the steps in order, for a release with these configs.

        If it lacks the first or the last, the name alone is held against chance. Without that too, there are none.
        """
        if self.named not in configs or self.blinded not in (None, *configs):
            name_alone = RecallTest(named=SYMBOL_ONLY, lookalike=self.lookalike)
            return name_alone.steps(configs) if SYMBOL_ONLY in configs else []
        steps, last_gain = [], "All that the name adds: its meaning, knowledge or memory"
        if self.blinded:
            steps.append(Step(name="no_name", config=self.blinded, title="No name", gain="The shared evidence"))
        if self.lookalike and self.lookalike in configs:
            gain, last_gain = "The name's meaning, or memory of the family", "Knowledge or memory of this very one"
            steps.append(Step(name="lookalike", config=self.lookalike, title="A look-alike's name", gain=gain))
        return [*steps, Step(name="own_name", config=self.named, title="Its own name", gain=last_gain)]


class ProbeTargets(Strict):
    """The key's columns on which embeddings are scored."""

    terms: str
    endpoints: Sequence[str]
    understudied_articles: int
    """A gene with at most this many articles is understudied."""


class CleanScore(Strict):
    """Why remembering an item's label cannot help on a part of the dataset."""

    basis: Literal["new_labels", "pairs"]
    """The split `recent`, or the split `pairs`."""
    lookup: str
    """How the key's `lookup` was made. It follows the words "a lookup"."""
    limit: str
    """A sentence on what the score does not show."""


class Task(Strict):
    """What is asked, and what the columns and replies mean. A release stores it."""

    title: str
    labels: Sequence[str] = ()
    """The classes. Empty if items have no single label."""
    entity: str = "gene"
    """What an item is about, as the verdict calls it."""
    masks: Sequence[str] = (GENE_MASK,)
    """What stands for its name in blinded text. An item about several things has one for each."""
    use: str = "Testing a model, and how much an item's name adds to its score. It is not for training."
    """What the dataset is meant for. The card and the Croissant file give this, and the next."""
    biases: str = "The items are those that someone has studied and recorded, so well-known ones are over-represented."
    personal_information: str = "None is known. No row is about a person, unless the publisher's own table is."
    reply: Reply = Reply()
    columns: Columns = Columns()
    clean: CleanScore | None = None
    without_clean_score: str = "Its labels are public, and have no dates."
    """Why there is none, if `clean` is None."""
    recall: RecallTest | None = None
    measure: Literal["swap", "variant_calls", "percentages"] | None = None
    """What `score` reports beyond the label."""
    probe: ProbeTargets | None = None


class Checks(Strict):
    """What the gate looks for, beyond what it looks for in every dataset."""

    lexicon: Sequence[str]
    """Label language, a word or phrase each. A final * allows any ending, and a leading ! marks a harmless phrase.

    Write it apart from the policy, so that the scan can find what the policy missed.
    """
    questions: Sequence[Expectation] = ()
    answers: Sequence[Expectation] = ()
    baselines: Sequence[str] = ()
    """The key columns, or else fields of the main config, whose score as a lookup table stands on the card."""
    evidence_phrases: Sequence[str] | None = None
    """Phrases that may go with one label. If it is not None, any other that nearly always does fails the gate."""
    legitimate: dict[str, str] = Field(default_factory=dict)
    """Waivers: fields and rules, such as `word_overlap`, that may predict the label. The card prints each reason.

    `redaction` or `gene_mask` may stand here too. The controls on that kind of mask then bind only matched splits.
    """
