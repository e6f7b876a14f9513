"""One folder for each dataset: which rows, which label, which prompt, which configs."""

from importlib import import_module
from typing import TYPE_CHECKING

from bioblind._core.errors import InputError, listing

if TYPE_CHECKING:
    from bioblind._dataset.declaration import Dataset

# The one place that names the datasets. Each line is shown by `bioblind build --help`.
DATASETS = {
    "genage": "does a gene promote or limit longevity? Options: --crowd N (10).",
    "cellage": "does a human gene induce or inhibit cellular senescence? Options: --crowd N (10).",
    "clinvar": "is a variant pathogenic? Options: --min-stars N (2), --matched-size N (3000), --crowd N (10).",
    "clingen": "does a variant's class follow from an expert panel's evidence, once a passage is withheld?",
    "go": "which of four GO terms is a gene annotated with?",
    "gene-probes": "what does an embedding of a gene's text predict? Score it with `bioblind probe`.",
    "cell-mixtures": "does expression rise once composition is fixed? Options: --seed N (0), --repeats N (1), "
    "--families basic|all (basic).",
}


def get_dataset(name: str) -> "Dataset":
    if name not in DATASETS:
        raise InputError(f"Unknown dataset {name!r}. Choose one of {listing(DATASETS)}, or give a recipe's path.")
    dataset: Dataset = import_module(package_of(name)).DATASET
    return dataset


def package_of(name: str) -> str:
    return f"{__name__}.{name.replace('-', '_')}"
