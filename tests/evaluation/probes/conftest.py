import numpy as np
import polars as pl
import pytest

from tests.support import rows


@pytest.fixture(scope="session")
def probes(built):
    return built("gene-probes")


@pytest.fixture(scope="session")
def noise(probes):
    """The sample's genes, each with eight random numbers."""
    key = rows(probes, "answers")
    vectors = np.random.default_rng(0).normal(size=(key.height, 8)).round(4)
    return key.select("gene").hstack(pl.DataFrame(vectors, [f"d{at}" for at in range(8)]))
