"""Reading a manifest of an earlier format as one of today's."""

import json
from importlib.resources import files
from typing import Any

from bioblind._core.errors import InputError


def from_format_1(manifest: dict[str, Any], origin: object) -> dict[str, Any]:
    """Format 1 did not describe its task. format_1.json holds what its five builders declared, and never changes."""
    declared = json.loads((files(__package__) / "format_1.json").read_bytes())
    try:
        dataset = declared["datasets"][manifest["dataset"]]
        configs = {name: dataset["configs"].get(name, {}) | config for name, config in manifest["configs"].items()}
        sources = [declared["sources"][source["role"]] | source for source in manifest["sources"]]
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{origin}: expected a dataset, configs and sources that format 1 knew, but stopped at {error}. "
            "Restore it, or build again."
        ) from error
    return {**manifest, **dataset, "rules": 1, "configs": configs, "sources": sources}
