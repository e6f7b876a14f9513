"""Five folds of genes, and five that keep each family together."""

from collections import Counter
from itertools import combinations

import polars as pl
from scipy.cluster.hierarchy import DisjointSet

from bioblind._core.hashing import hashed, text_hash

FOLDS = 5


def gene_folds() -> pl.Expr:
    """A gene's fold depends on its id alone, so it is the same in every release."""
    return hashed("fold", "source_id", 12).str.to_integer(base=16) % FOLDS


def family_folds(genes: pl.DataFrame) -> pl.Series:
    """Each family lies in one fold. A gene whose families lie in different folds has none.

    Genes in several families chain most families into one cluster, too large for a fold. So families are merged in
    the order of the genes that they share, as long as the cluster stays within half a fold.
    """
    memberships = [
        sorted(set(families)) or [f"gene:{gene}"] for gene, families in genes["source_id", "gene_group_id"].rows()
    ]
    sizes = Counter(families[0] for families in memberships)
    shared = Counter(pair for families in memberships for pair in combinations(families, 2))
    clusters = DisjointSet(sorted({family for families in memberships for family in families}))
    for pair in sorted(shared, key=lambda pair: (-shared[pair], text_hash(*pair))):
        first, second = clusters[pair[0]], clusters[pair[1]]
        if first != second and (size := sizes[first] + sizes[second]) <= genes.height / FOLDS / 2:
            clusters.merge(first, second)
            sizes[clusters[first]] = size

    fold_of: dict[str, int] = {}
    filled = [0] * FOLDS
    for members in sorted(clusters.subsets(), key=lambda found: (-sizes[clusters[min(found)]], text_hash(min(found)))):
        fold = min(range(FOLDS), key=filled.__getitem__)
        filled[fold] += sizes[clusters[min(members)]]
        fold_of |= dict.fromkeys(members, fold)
    folds = ({fold_of[family] for family in families} for families in memberships)
    return pl.Series([min(found) if len(found) == 1 else None for found in folds], dtype=pl.Int64)
