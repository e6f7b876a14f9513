import polars as pl
import pytest

from bioblind._core.hashing import hashed, text_hash


@pytest.mark.parametrize("purpose", ["fold", "", "é {} $1"])
def test_a_column_is_hashed_as_hashlib_hashes_each_value(purpose):
    keys = ["7", "", "Sjögren\n", "\0", "x" * 100_000]
    found = pl.DataFrame({"key": keys}).select(hashed(purpose, "key", 24)).to_series()
    assert found.to_list() == [text_hash(purpose, key)[:24] for key in keys]
