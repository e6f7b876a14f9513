"""The releases of real data on which the parts run."""

from dataclasses import dataclass
from pathlib import Path

import bioblind


@dataclass(frozen=True)
class Source:
    dataset: str
    snapshot: str
    is_divided: bool = False
    """Whether a share of its items is held out."""


SOURCES = {
    "genage": Source("genage", "genage-lookalikes.toml"),
    "clinvar": Source("clinvar", "clinvar-2021.toml"),
    "clinvar-dated": Source("clinvar", "clinvar-dated.toml"),
    "clingen": Source("clingen", "clingen.toml"),
    "go": Source("go", "go.toml"),
    "genage-divided": Source("genage", "genage-lookalikes.toml", is_divided=True),
    "clingen-divided": Source("clingen", "clingen.toml", is_divided=True),
}


def build(name: str, snapshots: Path, out: Path) -> Path:
    """Build a release into its own folder in `out`."""
    source, folder = SOURCES[name], out / name
    holdout = held_out_part(folder) if source.is_divided else None
    return bioblind.build(source.dataset, folder, snapshot=snapshots / source.snapshot, holdout=holdout).path


def held_out_part(release: Path) -> Path:
    """Name the folder of a divided release's held-out part."""
    return release.with_name(f"{release.name}-held-out")
