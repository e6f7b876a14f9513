"""What several builders have in common, starting with the cards, lexicons, policies and suites that are bundled."""

from bioblind.cards.render import bundled_card
from bioblind.expectations.runner import bundled_suite
from bioblind.qc.leaks.lexicon import bundled_lexicon
from bioblind.redaction.policy import bundled_policy

__all__ = ["bundled_card", "bundled_lexicon", "bundled_policy", "bundled_suite"]
