"""Building every dataset from its bundled synthetic sample."""

from importlib.resources import files
from pathlib import Path

from bioblind._commands.build import Build, build
from bioblind._snapshots.pinning import PathArgument
from bioblind.builders import DATASETS, package_of


def demo(out: PathArgument = "bioblind-demo") -> list[Build]:
    """Build one release for each dataset, in subfolders of `out`. It needs no network."""
    return [build(name, Path(out) / name, snapshot=sample_of(name)) for name in DATASETS]


def sample_of(dataset: str) -> Path | None:
    """None for a dataset that reads no source."""
    folder = Path(str(files(package_of(dataset)) / "sample"))
    return folder if folder.is_dir() else None
