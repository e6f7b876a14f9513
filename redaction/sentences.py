"""Removing whole sentences, which unlike a mask leaves no mark."""

import re
from collections.abc import Callable

_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!e\.g\.)(?<!i\.e\.)(?<!et al\.)\s+|\s*\n\s*")


def without_sentences(text: str, masked: Callable[[str], str]) -> str:
    """The text less the sentences that `masked` would change. All are joined alike, whether any was removed or not."""
    kept = " ".join(sentence for sentence in _END.split(text.strip()) if masked(sentence) == sentence)
    return kept if masked(kept) == kept else ""  # a phrase that spans two sentences
