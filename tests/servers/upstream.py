"""Serves files, and gene records as E-utilities would."""

import hashlib
import io
import time
import zipfile
from collections import defaultdict
from urllib.parse import parse_qs, parse_qsl, urlencode
from xml.sax.saxutils import escape

from tests.servers import Reply, Server, file_reply

EFETCH = "/EUTILS/efetch.fcgi"
GO_RELEASE_DATE = "/GO/metadata/release-date.json"
UNIPROT_SEARCH = "/UNIPROT/uniprotkb/search"


class Upstream(Server):
    def __init__(self):
        super().__init__()
        self.files = {}
        self.genes = {}
        self.entries = []
        """UniProt's header, then its rows."""
        self.faults = defaultdict(list)
        """For each path, functions that spoil its next replies, one each."""
        self.lookups = []

    def release_go(self, started, files):
        """As GO's pipeline does: overwrite the current files, and archive them under the day that it started."""
        files = {**files, "metadata/release-date.json": f"{{date: {started}}}\n".encode()}
        self.files = {path: content for path, content in self.files.items() if not path.startswith("/GO/")}
        for path, content in files.items():
            self.files[f"/GO/{path}"] = self.files[f"/GO_ARCHIVE/{started}/{path}"] = content

    def asked_for(self, path):
        return sum(request.path == path for request in self.requests)

    def answer(self, request):
        if request.path == EFETCH:
            form = {name: value for name, [value] in parse_qs(request.body.decode()).items()}
            self.lookups.append({**form, "time": time.monotonic()})
            reply = Reply(gene_set(self.genes.get(int(gene_id), "") for gene_id in reversed(form["id"].split(","))))
        elif request.path == UNIPROT_SEARCH:
            reply = uniprot_page(self.entries, dict(parse_qsl(request.query)))
        elif (content := self.files.get(request.path)) is not None:
            headers = {
                "ETag": f'"{hashlib.sha1(content).hexdigest()}"',
                "Last-Modified": "Mon, 03 Jan 2000 10:00:00 GMT",
            }
            reply = file_reply(request, content, headers)
        else:
            reply = Reply(status=404)
        return self.faults[request.path].pop(0)(reply) if self.faults[request.path] else reply


def uniprot_page(entries, query):
    header, *rows = entries
    start = int(query.get("cursor", 0))
    end = start + int(query["size"])
    headers = {"X-Total-Results": len(rows), "X-UniProt-Release": "2001_02"}
    if end < len(rows):
        headers["Link"] = (
            f'<https://rest.uniprot.org/uniprotkb/search?{urlencode(query | {"cursor": end})}>; rel="next"'
        )
    return Reply("".join(f"{line}\n" for line in [header, *rows[start:end]]).encode(), headers=headers)


def gene_set(genes):
    return f'<?xml version="1.0"?>\n<Entrezgene-Set>{"".join(genes)}</Entrezgene-Set>'.encode()


def element(path, *content):
    text = "".join(map(str, content))
    for name in reversed(path.split("/")):
        text = f"<{name}>{text}</{name}>"
    return text


def texts(path, *values):
    return "".join(element(path, escape(value)) for value in values if value)


def tag(database, number):
    return element("Dbtag", texts("Dbtag_db", database), element("Dbtag_tag/Object-id/Object-id_id", number))


def gene_xml(record, go_under="properties"):
    """Write a record in the elements of NCBI's DTD. GO's terms stand under its properties or its comments."""
    get = defaultdict(list, {name: value for name, value in record.items() if value})
    terms = [
        element(
            "Gene-commentary/Gene-commentary_source/Other-source",
            element("Other-source_src", tag("GO", int(term["id"][3:]))) if term.get("id") else "",
            texts("Other-source_pre-text", term.get("relation")),
            texts("Other-source_anchor", term["name"]),
        )
        for term in get["go_function"]
    ]
    successor = [tag(database, get["current_id"]) for database in ("LocusID", "GeneID") if get["current_id"]]
    return element(
        "Entrezgene",
        element(
            "Entrezgene_track-info/Gene-track",
            element("Gene-track_geneid", record["gene_id"]),
            element("Gene-track_current-id", *successor),
        ),
        element(
            "Entrezgene_source/BioSource/BioSource_org/Org-ref/Org-ref_db",
            tag("taxon", get["tax_id"]) if get["tax_id"] else "",
        ),
        element(
            "Entrezgene_gene/Gene-ref",
            texts("Gene-ref_locus", get["symbol"]),
            texts("Gene-ref_desc", get["full_name"]),
            element("Gene-ref_syn", texts("Gene-ref_syn_E", *get["synonyms"])),
            texts("Gene-ref_locus-tag", get["locus_tag"]),
            texts("Gene-ref_formal-name/Gene-nomenclature/Gene-nomenclature_name", get["formal_name"]),
        ),
        element(
            "Entrezgene_prot/Prot-ref",
            element("Prot-ref_name", texts("Prot-ref_name_E", *get["protein_names"], *get["other_names"])),
            texts("Prot-ref_desc", "; ".join(get["protein_names"])),
        ),
        element(
            f"Entrezgene_{go_under}/Gene-commentary",
            texts("Gene-commentary_heading", "GeneOntology"),
            element(
                "Gene-commentary_comment/Gene-commentary",
                texts("Gene-commentary_label", "Function"),
                element("Gene-commentary_comment", *terms),
            ),
        ),
    )


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, content in {"release.html": b"<html></html>", **members}.items():
            opened.writestr(name, content)
    return archive.getvalue()
