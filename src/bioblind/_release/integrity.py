"""Everything in a release that is not as it was built."""

import json
from pathlib import PurePosixPath

from bioblind._core.errors import listing
from bioblind._dataset.prompts import render
from bioblind._io.writing import FILE_BROWSER_LITTER
from bioblind._release.manifest import (
    CARD,
    CROISSANT,
    DROPPED,
    MANIFEST,
    NAMES,
    ORIGINALS,
    REPORT,
    REPORT_PAGE,
    SourceRecord,
    tables,
)
from bioblind._release.reader import Release

_ALWAYS = (CARD, CROISSANT)
_WITH_THE_KEY = (REPORT, REPORT_PAGE, DROPPED, NAMES, ORIGINALS)


def faults_of(release: Release) -> dict[str, str]:
    """Name each file that is not as the manifest says, and how."""
    manifest = release.manifest
    faults = release.manifest_faults() | _unlisted(release) | release.file_faults(manifest.files)
    for config, split, table in tables(manifest.held_configs):
        if table.path not in faults:
            faults |= release.table_faults(config, split)
    if not faults and manifest.format == 1 and (edited := _edited_in_format_1(release)):
        faults[MANIFEST] = f"has changed: the release's other files contradict its {listing(edited)}"
    return faults


def _unlisted(release: Release) -> dict[str, str]:
    manifest = release.manifest
    required = [*_ALWAYS, *(table.path for *_, table in tables(manifest.held_configs))]
    if manifest.key_repository is None:
        required += _WITH_THE_KEY
    ours = [name for name in release.files_on_disk() if name.startswith(("data/", "qc/"))]
    added = [name for name in ours if "/." not in name and PurePosixPath(name).name not in FILE_BROWSER_LITTER]
    return {
        **{name: "is not part of this release" for name in added if name not in manifest.files},
        **{name: "is not listed in the manifest" for name in required if name not in manifest.files},
    }


def _edited_in_format_1(release: Release) -> list[str]:
    """List what other files contradict in a manifest of format 1.

    Format 1 has no seal, but other files repeat most of its manifest. Only `rebuild` can check its policy.
    """
    manifest = release.manifest
    croissant = json.loads((release.folder / CROISSANT).read_bytes())
    card = (release.folder / CARD).read_text(encoding="utf-8")
    source_lines = [line.replace("\\", "") for line in card.splitlines() if line.startswith("| [")]
    agrees = {
        "dataset": croissant["name"] == f"bioblind-{manifest.dataset}",
        "version": croissant["version"] == manifest.version,
        "sources": len(source_lines) == len(manifest.sources) and all(map(_lists, source_lines, manifest.sources)),
        "prompt": all(_follows_its_template(release, name) for name in manifest.question_configs),
    }
    return [part for part, agreed in agrees.items() if not agreed]


def _lists(card_line: str, source: SourceRecord) -> bool:
    return all(" ".join(text.split()) in card_line for text in (source.file, source.released, source.sha256[:12]))


def _follows_its_template(release: Release, config: str) -> bool:
    template, first = release.manifest.configs[config].prompt, release.read(release.table(config).path, rows=1)
    if template is None or "prompt" not in first:
        return template is None and "prompt" not in first
    try:
        return bool(render(template, first.to_arrow().to_batches()[0]).to_pylist() == first["prompt"].to_list())
    except KeyError:
        return False
