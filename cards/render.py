"""Rendering a release's README.md."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from bioblind._dataset import ANSWERS, LOOKALIKE
from bioblind._dataset.declaration import Dataset
from bioblind._io.rendering import for_markdown, markdown_block, markdown_code
from bioblind._release.errata import ERRATUM
from bioblind._release.holdout import OTHER_PART
from bioblind._release.manifest import LICENCE, Manifest
from bioblind._release.reader import Release
from bioblind._release.terms import notices
from bioblind.qc.leaks.scan import SCAN_REASONS
from bioblind.qc.report.records import Report
from bioblind.qc.spotcheck.reviews import Summary

_STAMP = re.compile(r"<!-- stamp -->.*?<!-- end of stamp -->", re.DOTALL)
_REVIEWERS_NOTE = re.compile(r"\nAccepted by .*\n")
_ERRATA = re.compile(r"<!-- errata -->.*?<!-- end of errata -->", re.DOTALL)
_EXAMPLE_FROM_ROWS = 200


def bundled_card(file: str) -> str:
    return (files(__package__) / "templates" / file).read_text(encoding="utf-8")


def render_card(release: Release, dataset: Dataset, report: Report, spot_checks: Summary | None) -> str:
    manifest = release.manifest
    body = (
        _environment()
        .from_string(dataset.card)
        .render(
            manifest=manifest,
            report=report,
            spot_checks=spot_checks,
            reasons={
                **dataset.method.reasons,
                **SCAN_REASONS,
                ERRATUM: "An erratum",
                OTHER_PART: "In the other of the two parts",
            },
            example=_example_prompt(release),
            key_columns=_key_columns(manifest),
        )
    )
    return f"---\n{_metadata(manifest)}\n---\n\n{body}"


def _key_columns(manifest: Manifest) -> dict[str, list[str]]:
    """List the key's columns, by what they hold."""
    meanings = tomllib.loads((files(__package__) / "key_columns.toml").read_text(encoding="utf-8"))
    columns: dict[str, list[str]] = {}
    for name in ["item_id", *manifest.configs[ANSWERS].fields]:
        columns.setdefault(meanings.get(name, "Further properties of the item"), []).append(name)
    return columns


def _example_prompt(release: Release) -> dict[str, str] | None:
    """Choose an early `prompt` of the main config, with its `lookalike` if any has one."""
    manifest, steps = release.manifest, release.manifest.step_configs
    config = manifest.main_config
    if manifest.configs[config].prompt is None:
        return None
    rows = release.read(release.table(config).path, ["prompt"], _EXAMPLE_FROM_ROWS).with_columns(lookalike=pl.lit(""))
    if "lookalike" in steps:
        rows = rows.with_columns(
            release.read(release.table(ANSWERS).path, [LOOKALIKE], _EXAMPLE_FROM_ROWS).fill_null("")
        )
    return {"config": config, **rows.sort(pl.col(LOOKALIKE) == "", maintain_order=True).row(0, named=True)}


def restamped(card: str, manifest: Manifest) -> str:
    """Write the card of a copy that has another version, repository or set of files."""
    body = card.partition("\n---\n")[2]
    if manifest.key_repository:
        body = _ERRATA.sub("The errata reveal labels, so they stand with the key.", body)
        body = _REVIEWERS_NOTE.sub("", body)
    stamp = _environment().get_template("parts/stamp.md").render(manifest=manifest).strip()
    return f"---\n{_metadata(manifest)}\n---\n{_STAMP.sub(lambda _: stamp, body, count=1)}"


def with_spot_checks(card: str, spot_checks: Summary | None) -> str:
    before, heading, rest = card.rpartition("\n## Spot checks\n\n")
    _, next_heading, after = rest.partition("\n## ")
    section = _environment().get_template("parts/spot_checks.md").render(spot_checks=spot_checks)
    return before + heading + section + next_heading + after


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("bioblind.cards"),
        undefined=StrictUndefined,
        finalize=for_markdown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"code": markdown_code, "code_block": markdown_block, "percent": "{:.1%}".format}
    environment.globals["notices"] = notices
    return environment


def without_stamps(card: str) -> str:
    """Remove from a card what publishing fills in: the version and the repository."""
    return _STAMP.sub("", card)


def _metadata(manifest: Manifest) -> str:
    from huggingface_hub import DatasetCardData

    licences = {"mit"} if manifest.is_invented else {source.hub_licence for source in manifest.sources}
    own_terms: dict[str, Any] = (
        {"license_name": "upstream-terms", "license_link": LICENCE} if "other" in licences else {}
    )
    configs = [
        {
            "config_name": name,
            **({"default": True} if config.purpose == "main" else {}),
            "data_files": [{"split": split, "path": table.path} for split, table in config.splits.items()],
        }
        for name, config in manifest.held_configs.items()
    ]
    return DatasetCardData(
        pretty_name=manifest.title,
        language=["en"],
        license=sorted(licences),
        tags=["biology", "evaluation", "bioblind", *(["synthetic"] if manifest.synthetic else [])],
        configs=configs,
        **own_terms,
    ).to_yaml()
