"""croissant.json: the release described in MLCommons' Croissant 1.0 format."""

import json

import polars as pl

from bioblind._release.manifest import tables
from bioblind._release.reader import Release

_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key md5 "
    "parentField path recordSet references regex repeated replace separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TYPES = {"String": "sc:Text", "Int64": "sc:Integer", "Boolean": "sc:Boolean"}


def render_croissant(release: Release) -> str:
    """Describe each table as one file and one record set, named `<config>-<split>`."""
    manifest = release.manifest
    files, record_sets = [], []
    for config, split, table in tables(manifest.held_configs):
        name = f"{config}-{split}"
        files.append(
            {
                "@type": "cr:FileObject",
                "@id": f"{name}.parquet",
                "contentUrl": table.path,
                "encodingFormat": "application/x-parquet",
                "sha256": manifest.files[table.path],
            }
        )
        columns = release.read(table.path, rows=0).schema
        fields = [_field(name, column, dtype) for column, dtype in columns.items()]
        record_sets.append({"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields})
    description = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": f"bioblind-{manifest.dataset}",
        "description": f"{manifest.title}. See README.md.",
        "version": manifest.version,
        "license": sorted({source.licence for source in manifest.sources}) or ["MIT"],
        "citeAs": " ".join(dict.fromkeys(source.citation for source in manifest.sources)).strip(),
        **({"url": f"https://huggingface.co/datasets/{manifest.repository}"} if manifest.repository else {}),
        "distribution": files,
        "recordSet": record_sets,
    }
    return json.dumps(description, indent=2, ensure_ascii=False) + "\n"


def _field(record_set: str, column: str, dtype: pl.DataType) -> dict[str, object]:
    return {
        "@type": "cr:Field",
        "@id": f"{record_set}/{column}",
        "name": column,
        "dataType": _TYPES[str(dtype.inner if isinstance(dtype, pl.List) else dtype)],
        **({"repeated": True} if isinstance(dtype, pl.List) else {}),
        "source": {"fileObject": {"@id": f"{record_set}.parquet"}, "extract": {"column": column}},
    }
