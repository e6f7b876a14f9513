"""Upstream files: one module for each provider, with its declarations and its readers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

# The environment variable BIOBLIND_URL_<NAME> replaces a base address with a mirror's.
SERVERS = {
    "GENAGE": "https://genomics.senescence.info",
    "NCBI": "https://ftp.ncbi.nlm.nih.gov",
    "EUTILS": "https://eutils.ncbi.nlm.nih.gov/entrez/eutils",
    "GO": "https://current.geneontology.org",
    "GO_ARCHIVE": "https://release.geneontology.org",
    "HGNC": "https://storage.googleapis.com/public-download-files/hgnc",
    "GNOMAD": "https://storage.googleapis.com/gcp-public-data--gnomad",
    "CLINGEN": "https://ftp.clinicalgenome.org",
    "EREPO": "https://erepo.clinicalgenome.org/evrepo/api",
    "HPA": "https://www.proteinatlas.org/download",
    "UNIPROT": "https://rest.uniprot.org",
}


@dataclass(frozen=True, kw_only=True)
class Download:
    """The addresses of an upstream file, and how to know it."""

    current: Sequence[str]
    """Addresses that upstream overwrites, to try in turn. Without one, only the archive is read."""
    marker: str
    """Text near the start of the file, which an error page lacks."""
    archive: Sequence[str] = ()
    """Addresses of dated releases, with `{date}` and `{year}`, to try in turn."""
    earlier_than: str | None = None
    """Another role. Unless dates are chosen, the archives of about 6, 12 and 24 months before it are fetched."""
    date_format: str = "YYYY-MM-DD"
    date_pattern: str | None = None
    """Finds the release's date near the start of the file, if it states one."""
    has_md5: bool = False
    """Whether the current file has its checksum beside it."""
    is_large: bool = False
    """Whether it takes minutes. Such a file is fetched after the others."""
    release_file: str | None = None
    """The address of a file whose `date` is the current release's in `archive`. It overrules `date_pattern`."""


@dataclass(frozen=True, kw_only=True)
class GeneLookup:
    """A request to NCBI's E-utilities, for the genes that another source lists."""

    listed_in: str
    gene_ids: Callable[[Path], Sequence[int]]


@dataclass(frozen=True, kw_only=True)
class UniProtSearch:
    """A table that UniProt's REST service gives in pages."""

    query: str
    fields: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Source:
    """One upstream file, and the role that it plays in a snapshot."""

    role: str
    title: str
    homepage: str
    licence: str
    hub_licence: str
    """The nearest of the licence ids that the Hugging Face Hub knows."""
    citation: str
    redistributable: bool = True
    fetch: Download | GeneLookup | UniProtSearch | None = None
    """None if `fetch` leaves this role out, and users bring the file."""
