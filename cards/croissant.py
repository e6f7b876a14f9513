"""croissant.json: the release described in MLCommons' Croissant 1.0 format."""

import json
import re

import polars as pl

from bioblind._release.manifest import Manifest, tables
from bioblind._release.reader import Release
from bioblind._release.terms import licence_addresses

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
    "prov": "http://www.w3.org/ns/prov#",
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
        "description": f"{manifest.title}. {manifest.task.use} README.md has the details.",
        "version": manifest.version,
        **_publication(manifest),
        **_responsible_use(manifest),
        "distribution": files,
        "recordSet": record_sets,
    }
    return json.dumps(description, indent=2, ensure_ascii=False) + "\n"


def _publication(manifest: Manifest) -> dict[str, object]:
    """Say who published the release, where, when and under what terms. What nobody has stated is left out."""
    about, sources = manifest.about, manifest.sources
    people = [{"@type": "sc:Person", "name": name} for name in about.authors]
    providers = [
        {"@type": "sc:Organization", "name": title} for title in dict.fromkeys(source.title for source in sources)
    ]
    on_hub = manifest.repository and f"https://huggingface.co/datasets/{manifest.repository}"
    fields = {
        "creator": people or providers or [{"@type": "sc:Organization", "name": "bioblind"}],
        "url": on_hub or about.url or next((source.homepage for source in sources if source.homepage), None),
        "datePublished": about.date.isoformat() if about.date else _latest_date(manifest),
        "license": licence_addresses(manifest),
        "citeAs": about.citation or " ".join(dict.fromkeys(source.citation for source in sources)).strip(),
    }
    return {name: value for name, value in fields.items() if value}


def _latest_date(manifest: Manifest) -> str | None:
    """Find the date of the newest source. A month counts from its first day."""
    dates = (re.fullmatch(r"(\d{4}-[01]\d)(-[0-3]\d)?", source.released) for source in manifest.sources)
    return max((date[1] + (date[2] or "-01") for date in dates if date), default=None)


def _responsible_use(manifest: Manifest) -> dict[str, object]:
    has_invented_controls = any(each.asked_where and each.purpose == "variant" for each in manifest.configs.values())
    limits = "It is checked only for the leaks that its card lists, and a model may have been trained on its sources."
    return {
        "rai:dataUseCases": manifest.task.use,
        "rai:dataBiases": manifest.task.biases,
        "rai:dataLimitations": " ".join([limits, *manifest.left_out]),
        "rai:personalSensitiveInformation": manifest.task.personal_information,
        "rai:dataSocialImpact": "It helps to check claims about what models know. A score on it is no "
        "evidence that a model is fit for clinical or laboratory decisions.",
        "rai:hasSyntheticData": manifest.is_invented or has_invented_controls,
        "prov:wasDerivedFrom": list(
            dict.fromkeys(source.url or source.homepage or source.file for source in manifest.sources)
        ),
        "prov:wasGeneratedBy": f"bioblind {manifest.bioblind_version}, with the options and policy in manifest.json",
    }


def _field(record_set: str, column: str, dtype: pl.DataType) -> dict[str, object]:
    return {
        "@type": "cr:Field",
        "@id": f"{record_set}/{column}",
        "name": column,
        "dataType": _TYPES[str(dtype.inner if isinstance(dtype, pl.List) else dtype)],
        **({"repeated": True} if isinstance(dtype, pl.List) else {}),
        "source": {"fileObject": {"@id": f"{record_set}.parquet"}, "extract": {"column": column}},
    }
