"""Providers' terms as they are known today, which overrule what a stored manifest says of them."""

from collections.abc import Callable

from bioblind._release.manifest import Manifest, SourceRecord
from bioblind._sources import Source, depmap, protein_atlas

_BY_HOMEPAGE: dict[str, Callable[[str], Source]] = {
    depmap.EFFECTS.homepage: lambda _: depmap.EFFECTS,
    protein_atlas.LOCATIONS.homepage: protein_atlas.licensed_as_of,
}
_NOTICES = {depmap.EFFECTS.homepage: depmap.NOTICE}


def under_current_terms(manifest: Manifest) -> Manifest:
    return manifest.model_copy(update={"sources": list(map(_revised, manifest.sources))})


def notices(manifest: Manifest) -> list[str]:
    """List what users of this release must be told about its sources' terms."""
    homepages = set() if manifest.synthetic else {source.homepage for source in manifest.sources}
    return [notice for homepage, notice in _NOTICES.items() if homepage in homepages]


def _revised(record: SourceRecord) -> SourceRecord:
    if record.homepage not in _BY_HOMEPAGE:
        return record
    source = _BY_HOMEPAGE[record.homepage](record.released)
    terms = {"licence": source.licence, "hub_licence": source.hub_licence, "redistributable": source.redistributable}
    return record.model_copy(update=terms)
