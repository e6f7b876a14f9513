"""A gene's description: as NCBI has it, redacted, and blinded."""

from functools import partial

import polars as pl

from bioblind._sources.gene_ontology import MOLECULAR_FUNCTION
from bioblind.authoring import FunctionTerms, Masker, Redactor, for_each_distinct, lists_of


def describe_genes(genes: pl.DataFrame, redactor: Redactor) -> pl.DataFrame:
    """Describe each gene by NCBI's distinct names for it, then its molecular function terms."""
    name, term = pl.element().str.strip_chars().str.strip_chars_end(".; "), pl.element().struct
    names = pl.concat_list("full_name", "protein_names").list.eval(name.filter(name != ""))
    is_root = term["id"].eq_missing(MOLECULAR_FUNCTION) | (term["name"] == "molecular_function")
    terms = pl.col("go_function").list.eval(term["name"].filter(~is_root)).list.unique(maintain_order=True)
    genes = genes.with_columns(
        original=pl.concat_list(names.list.unique(maintain_order=True), terms).list.join(". "),
        functions=terms.list.join(". "),
        full_names=names.list.join(";"),  # NCBI itself joins some names so
    )
    genes = genes.with_columns(
        description=redactor.redact_column("original"),
        functions=redactor.redact_column("functions"),
        name=for_each_distinct(redactor.redact, names.list.first().fill_null("")),
    )
    return genes.with_columns(leftover=pl.col("description").map_elements(redactor.leftover, pl.String))


def list_names(items: pl.DataFrame) -> pl.DataFrame:
    """List GenAge's symbol, and NCBI's symbol, locus tag, synonyms, full names and other names."""
    lists = {
        True: pl.concat_list("gene", "symbol", "locus_tag", "synonyms"),
        False: pl.col("full_names").str.extract_all(r"[^;\s](?:[^;]*[^;\s])?"),
    }
    described = [
        items.select(gene="group", name=names, is_symbol=is_symbol).explode("name").drop_nulls()
        for is_symbol, names in lists.items()
    ]
    return pl.concat([*described, _other_names(items)])


def _other_names(items: pl.DataFrame) -> pl.DataFrame:
    """List the names that papers have given the protein, such as CG3979-PA and "I am not dead yet".

    An enzyme's name is evidence, and so is a part of the full name ("insulin" for its receptor). Those are left out.
    """

    def letters(column: str) -> pl.Expr:
        return pl.col(column).str.to_lowercase().str.replace_all(r"\P{L}", "")

    names = items.select("full_names", gene="group", name="other_names").explode("name").drop_nulls()
    is_enzyme = pl.col("name").str.contains(r"[a-z]ases?\b")
    is_in_full_name = letters("full_names").str.contains(letters("name"), literal=True)
    return names.filter(~is_enzyme, ~is_in_full_name).select("gene", "name", is_symbol=False)


def blind_descriptions(items: pl.DataFrame, masker: Masker) -> pl.DataFrame:
    blinder = masker.blinder

    def kinds_and_functions(gene: str, full_names: str, functions: str) -> str:
        """Join the kinds of a gene's names and its functions.

        Names that have become alike stand once, since their number would be a mark of the gene.
        """
        names = filter(None, map(str.strip, masker.redact(full_names).split(";")))
        kinds: dict[str, str] = {}
        for name in names:
            kind = blinder.blind_name(gene, name)
            kinds.setdefault(kind.lower(), kind)
        return ". ".join([*kinds.values(), functions])

    items = items.with_columns(blinded_functions=blinder.blind_column("group", "functions"))
    return items.with_columns(
        blinded_description=for_each_distinct(kinds_and_functions, "group", "full_names", "blinded_functions")
    )


def propagate_functions(items: pl.DataFrame, functions: FunctionTerms, masker: Masker) -> pl.DataFrame:
    """Add each gene's functions with their ancestors, less those that would need a mask."""
    lists = [
        functions.propagate(((term["id"], term["name"]) for term in terms), partial(masker.needs_mask, gene))
        for gene, terms in items.select("group", "go_function").iter_rows()
    ]
    return items.with_columns(lists_of("propagated_functions", lists))
