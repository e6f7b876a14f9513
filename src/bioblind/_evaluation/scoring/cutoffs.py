"""Each model's training cutoff: as the user gives it, or as its maker declares it. It is never guessed."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.util import find_spec

from bioblind._core.dates import Days, parse_date
from bioblind._core.errors import InputError, listing

CutoffArgument = str | date | Sequence[str] | Mapping[str, str | date] | None
"""One date for all models, a date for each, or texts of both kinds: DATE and MODEL=DATE."""

_EVERY_MODEL = ""
_ARM = re.compile(r"\+(?:calculator|likelihood)$")
# Inspect would load a local model to learn its name.
_HOSTED = ("anthropic", "deepseek", "google", "grok", "mistral", "openai")


@dataclass(frozen=True)
class Cutoff:
    days: Days
    source: str
    """Where it came from. It follows the date in a sentence."""


def cutoffs_of(models: Collection[str], given: CutoffArgument, *, is_needed: bool) -> dict[str, Cutoff | None]:
    """Find each model's cutoff. Inspect is slow to load, so it is consulted only where a cutoff `is_needed`."""
    dates = {model: parse_date(str(day), "--cutoff") for model, day in _by_model(given).items()}
    if unknown := dates.keys() - {_EVERY_MODEL, *models, *map(_without_arm, models)}:
        raise InputError(f"--cutoff names {listing(sorted(unknown))}, expected one of the models {listing(models)}.")

    def cutoff_of(model: str) -> Cutoff | None:
        if days := dates.get(model) or dates.get(_without_arm(model)) or dates.get(_EVERY_MODEL):
            return Cutoff(days, "as given")
        return _declared(_without_arm(model)) if is_needed else None

    return {model: cutoff_of(model) for model in models}


def _by_model(given: CutoffArgument) -> Mapping[str, str | date]:
    if isinstance(given, Mapping):
        return given
    texts = [str(given)] if isinstance(given, str | date | int) else given or []
    dates: dict[str, str] = {}
    for model, _, day in (text.rpartition("=") for text in texts):
        if dates.setdefault(model, day) != day:
            raise InputError(f"--cutoff gives two dates for {model or 'all models'}. For one model, give MODEL=DATE.")
    return dates


def _without_arm(model: str) -> str:
    return _ARM.sub("", model)


def _declared(model: str) -> Cutoff | None:
    """Look up the cutoff of this very model. Inspect also answers for names that merely resemble one that it knows."""
    provider, _, name = model.partition("/")
    if provider not in _HOSTED or not name or find_spec("inspect_ai") is None:
        return None
    from inspect_ai.model import get_model_info

    known = get_model_info(model)
    if not (known and known.model and (day := known.knowledge_cutoff_date)):
        return None
    if _words(name) not in (_words(known.model), _words(f"{known.model} {known.snapshot or ''}")):
        return None
    # Where a maker names only a month, Inspect has its first day.
    text = day.isoformat().removesuffix("-01")
    return Cutoff(parse_date(text, "Inspect"), f"as Inspect lists it for {known.model}")


def _words(name: str) -> list[str]:
    """Reduce a name to its version and its words, so that claude-3-5-haiku is Claude Haiku 3.5, and 3.0 is 3."""
    words = re.findall(r"[a-z0-9]+", name.lower().replace(".0", ""))
    return [*filter(str.isdigit, words), *sorted(word for word in words if not word.isdigit())]
