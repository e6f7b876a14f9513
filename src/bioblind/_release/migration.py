"""Reading a manifest of an earlier format as one of today's."""

import json
from contextlib import suppress
from importlib.resources import files
from typing import Any

from pydantic import ValidationError

from bioblind._core.errors import InputError
from bioblind._dataset import LOOKALIKE, LOOKALIKE_CONFIG, RECENT
from bioblind._dataset.task import RecallTest


def migrated(manifest: dict[str, Any], origin: object) -> dict[str, Any]:
    """Bring a stored manifest up to date. Its `format` stays, since that tells which commit made the release."""
    stored_format = manifest.get("format", 1)
    if stored_format == 1:
        manifest = _from_format_1({"format": 1, **manifest}, origin)
    with suppress(LookupError, TypeError, AttributeError, ValidationError):  # the manifest's parser names the fault
        if stored_format <= 2:
            _from_format_2(manifest)
        if stored_format <= 3:
            _from_format_3(manifest)
    return manifest


def _from_format_3(manifest: dict[str, Any]) -> None:
    """List the steps of the name test, less the look-alikes that bioblind chose: they need not be relatives."""
    task, configs = manifest["task"], manifest["configs"]
    recipe = manifest["policy"].get("recipe", {})
    task.get("columns", {}).pop("kind", None)
    if RECENT in manifest["subsets"]:
        task["without_clean_score"] = "Its split recent has labels that were public before. Build it again."
    if LOOKALIKE_CONFIG in configs:
        configs[LOOKALIKE_CONFIG]["asked_where"] = LOOKALIKE
    if task.get("measure") == "variant_calls":
        task["columns"]["identity"] = "source_id"
    # In multiple choice, a look-alike need not have the option that it is scored against.
    test = None if task.get("columns", {}).get("choices") else task.get("recall")
    trusted = [name for name in configs if name != LOOKALIKE_CONFIG or recipe.get("lookalike")]
    manifest["name_test"] = RecallTest.model_validate(test).steps(trusted) if test else []


def _from_format_2(manifest: dict[str, Any]) -> None:
    task = manifest["task"]
    if manifest["rules"] == 1:  # the rows of format 1, whose blinded configs keep full names
        task["recall"] = None
    for expectation in manifest["checks"]["questions"]:
        # Its suites saw a list as its length.
        is_of_options = expectation["kwargs"].get("column", "") == task["columns"].get("choices")
        if is_of_options and expectation["type"] == "expect_column_values_to_be_between":
            expectation["type"] = "expect_column_list_lengths_to_be_between"


def _from_format_1(manifest: dict[str, Any], origin: object) -> dict[str, Any]:
    """Add the task, which format 1 lacked. format_1.json holds what its five builders declared, and never changes."""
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
