"""Reading a release, and checking it against its manifest."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bioblind._core.errors import CheckError, InputError, listing
from bioblind._core.hashing import file_hash
from bioblind._dataset import ANSWERS, TEST
from bioblind._io.parquet import read_parquet
from bioblind._release.canonical import TableDigest
from bioblind._release.manifest import MANIFEST, Manifest, Table, combined_digest, is_seal_broken, read_manifest

_BATCH_ROWS = 8192


@dataclass(frozen=True)
class Release:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, read_manifest(folder))

    def table(self, config: str, split: str = TEST) -> Table:
        configs = self.manifest.configs
        if config not in configs:
            raise InputError(f"This release has no config {config!r}. It has {listing(configs)}.")
        if split not in configs[config].splits:
            raise InputError(f"This release has no split {split!r}. It has {listing(configs[config].splits)}.")
        return configs[config].splits[split]

    def rows(self, config: str, split: str = TEST, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return self.read(self.table(config, split).path, columns)

    def asked_items(self, config: str, split: str = TEST) -> pl.Series:
        """List the ids of the split's items that are asked in a config. A look-alike's is asked where there is one."""
        needed = self.manifest.configs[config].asked_where or "item_id"
        return self.rows(ANSWERS, split, list({"item_id", needed})).drop_nulls()["item_id"]

    def read(self, path: str, columns: Sequence[str] | None = None, rows: int | None = None) -> pl.DataFrame:
        return pl.read_parquet(self.folder / path, columns=list(columns) if columns else None, n_rows=rows, glob=False)

    def scan(self, config: str, split: str = TEST) -> pl.LazyFrame:
        return pl.scan_parquet(self.folder / self.table(config, split).path, glob=False)

    def batches(self, config: str, split: str = TEST, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.folder / self.table(config, split).path) as file:
            yield from file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)

    def columns(self, config: str, split: str = TEST) -> list[str]:
        return list(pq.read_schema(self.folder / self.table(config, split).path).names)

    def files_on_disk(self) -> list[str]:
        files = (path for path in self.folder.rglob("*") if not path.is_dir() or path.is_symlink())
        return sorted(path.relative_to(self.folder).as_posix() for path in files)

    def copy_to(self, folder: Path, names: Iterable[str]) -> None:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, folder / name)

    def unreadable(self, names: Iterable[str]) -> dict[str, str]:
        """Name those of these Parquet files that cannot be checked, and why. A changed one is held to our limits."""
        faults = {}
        for name, fault in self.file_faults(names).items():
            try:
                if read_parquet(self.folder / name).is_empty() and name.startswith("data/"):
                    faults[name] = "has no rows"
            except InputError as error:
                faults[name] = f"{fault}, and cannot be read: {str(error).rstrip('.')}"
        return faults

    def updated(self, **fields: object) -> Self:
        """Give the same folder, under a manifest with other values for these fields."""
        return type(self)(self.folder, self.manifest.model_copy(update=fields))

    def with_file_hashes(self) -> Self:
        names = [name for name in self.files_on_disk() if name != MANIFEST]
        return self.with_files({name: file_hash(self.folder / name) for name in names})

    def with_files(self, hashes: Mapping[str, str]) -> Self:
        return self.updated(files=dict(sorted(hashes.items())))

    def file_faults(self, names: Iterable[str]) -> dict[str, str]:
        faults = {}
        for name in names:
            path, expected = self.folder / name, self.manifest.files.get(name)
            if not path.is_file():
                faults[name] = "is missing"
            elif (found := file_hash(path)) != expected:
                faults[name] = f"has changed: expected SHA-256 {expected}, found {found}"
        return faults

    def checked_rows(self, config: str, split: str = TEST, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Read the rows, once they are known to be those that the release's digest stands for."""
        self.require_intact_tables([config], [split])
        self.require_intact(self.table_faults(config, split))
        return self.rows(config, split, columns)

    def require_intact_tables(self, configs: Iterable[str], splits: Iterable[str] = (TEST,)) -> None:
        """Refuse tables that were changed, by their files' hashes. Nothing is decoded."""
        paths = [self.table(config, split).path for config, split in product(configs, splits)]
        self.require_intact(self.manifest_faults() | self.file_faults(paths))

    def require_intact(self, faults: Mapping[str, str]) -> None:
        if faults:
            found = listing((f"{name} {fault}" for name, fault in faults.items()), 3)
            raise CheckError(f"{self.folder} is not as it was built: {found}. Restore it, or build it again.")

    def manifest_faults(self) -> dict[str, str]:
        manifest = self.manifest
        digests = (combined_digest(manifest.configs), combined_digest(manifest.configs, only=[ANSWERS]))
        if digests != (manifest.digest, manifest.key_digest):
            return {MANIFEST: "has changed: its digests do not follow from the digests of its tables"}
        if is_seal_broken(self.folder):
            return {MANIFEST: "has changed: its content does not match its seal"}
        return {}

    def table_faults(self, config: str, split: str) -> dict[str, str]:
        table = self.table(config, split)
        try:
            digest = TableDigest(self.columns(config, split))
            for batch in self.batches(config, split):
                digest.update(batch)
        except (OSError, pa.ArrowException) as error:
            return {table.path: f"cannot be read: {error}"}
        if (digest.hexdigest(), digest.rows) == (table.digest, table.rows):
            return {}
        return {table.path: f"holds other rows: expected digest {table.digest}, found {digest.hexdigest()}"}
