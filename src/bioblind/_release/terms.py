"""Providers' terms as they are known today, which overrule what a stored manifest says of them."""

import re
from collections.abc import Callable

from bioblind._core.errors import InputError
from bioblind._io.rendering import one_line
from bioblind._release.manifest import LICENCE, Manifest, SourceRecord
from bioblind._sources import Source, depmap, protein_atlas

TERMS = "TERMS.txt"
"""The file in which a published copy reposts a provider's terms."""

_BY_HOMEPAGE: dict[str, Callable[[str], Source]] = {
    depmap.EFFECTS.homepage: lambda _: depmap.EFFECTS,
    protein_atlas.LOCATIONS.homepage: protein_atlas.licensed_as_of,
}
_SPDX = {"mit": "MIT", "apache-2.0": "Apache-2.0", "odbl": "ODbL-1.0", "odc-by": "ODC-By-1.0", "pddl": "PDDL-1.0"}
_NOTICES = {depmap.EFFECTS.homepage: depmap.NOTICE}


def under_current_terms(manifest: Manifest) -> Manifest:
    return manifest.model_copy(update={"sources": list(map(_revised, manifest.sources))})


def notices(manifest: Manifest) -> list[str]:
    """List what users of this release must be told about its sources' terms."""
    homepages = set() if manifest.synthetic else {source.homepage for source in manifest.sources}
    return [notice for homepage, notice in _NOTICES.items() if homepage in homepages]


def require_terms(manifest: Manifest, terms: str | None) -> None:
    """Refuse to make public a key that derives from DepMap's data, unless their terms go with it."""
    is_reposted = TERMS in manifest.files or "depmap" in (terms or "").lower()
    if depmap.NOTICE in notices(manifest) and not is_reposted:
        raise InputError(
            "This key derives from DepMap's data, and whoever rehosts that must repost their terms in full. Save "
            f"{depmap.TERMS_URL} as text and give it with --terms FILE, or keep the key private with --key-repo."
        )


def licence_addresses(manifest: Manifest) -> list[str]:
    """List the address of each licence that the release is under."""
    if manifest.is_invented:
        return ["https://spdx.org/licenses/MIT.html"]
    return sorted(set(map(_address_of, manifest.sources)))


def _address_of(source: SourceRecord) -> str:
    if source.hub_licence == "cc0-1.0":
        return "https://creativecommons.org/publicdomain/zero/1.0/"
    if commons := re.fullmatch(r"cc-(by.*)-(\d\.\d)", source.hub_licence):
        return f"https://creativecommons.org/licenses/{commons[1]}/{commons[2]}/"
    if source.hub_licence in _SPDX:
        return f"https://spdx.org/licenses/{_SPDX[source.hub_licence]}.html"
    stated = re.search(r"https?://[^\s)]+", source.licence)
    return stated[0] if stated else source.homepage or LICENCE


def licence_text(manifest: Manifest) -> str:
    """Write the file LICENSE, which the Hub asks for where a licence is none that it knows."""
    if manifest.is_invented:
        return f"These rows are invented, and are under the MIT licence: {licence_addresses(manifest)[0]}\n"
    terms = (f"{source.title}: {source.licence}. {_address_of(source)}" for source in manifest.sources)
    parts = [
        "These rows derive from the sources below, and are under the terms of each.",
        *dict.fromkeys(terms),
        *notices(manifest),
    ]
    return "\n\n".join(map(one_line, parts)) + "\n"


def _revised(record: SourceRecord) -> SourceRecord:
    if record.homepage not in _BY_HOMEPAGE:
        return record
    source = _BY_HOMEPAGE[record.homepage](record.released)
    terms = {"licence": source.licence, "hub_licence": source.hub_licence, "redistributable": source.redistributable}
    return record.model_copy(update=terms)
