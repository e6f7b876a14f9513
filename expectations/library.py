"""Great Expectations itself. It takes seconds to load and has process-wide settings, so only the partner calls this."""

import gc
import sys
from functools import cache
from importlib import import_module, util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_LARGE_TABLE = 100_000


@cache
def load() -> None:
    """What it makes lasts, so the garbage collector need not go through it, now or later."""
    gc.disable()
    _load_when_used("scipy", "stats")  # a quarter of the time, for an expectation that no bundled suite has
    _batch_definition()
    gc.freeze()
    gc.enable()


def _load_when_used(package: str, name: str) -> None:
    full_name = f"{package}.{name}"
    spec = None if full_name in sys.modules else util.find_spec(full_name)
    if spec and spec.loader:
        spec.loader = util.LazyLoader(spec.loader)
        module = sys.modules[full_name] = util.module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(import_module(package), name, module)


def numbers_met(suite: list[dict[str, Any]], table: "pa.Table", parameters: dict[str, int]) -> set[int]:
    """The places in the suite of the expectations that ran and were met."""
    import pyarrow as pa

    met = _validated(suite, table, parameters)
    if table.num_rows > _LARGE_TABLE:
        gc.collect()  # the library keeps its copies of a table in reference cycles
        pa.default_memory_pool().release_unused()
    return met


def _validated(suite: list[dict[str, Any]], table: "pa.Table", parameters: dict[str, int]) -> set[int]:
    import great_expectations as gx
    import pandas as pd

    numbered = [
        {"type": expectation["type"], "kwargs": expectation["kwargs"], "meta": {"number": number}}
        for number, expectation in enumerate(suite)
    ]
    outcome = (
        _batch_definition()
        .get_batch({"dataframe": table.to_pandas(types_mapper=pd.ArrowDtype)})
        .validate(
            gx.ExpectationSuite("suite", numbered), expectation_parameters=parameters, result_format="BOOLEAN_ONLY"
        )
    )
    # A result whose expectation raised is unsuccessful too.
    return {result.expectation_config.meta["number"] for result in outcome.results if result.success}


@cache
def _batch_definition() -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types import base
    from great_expectations.execution_engine import pandas_execution_engine

    import bioblind.expectations.custom  # noqa: F401  (defining an expectation registers it)

    # It would fingerprint each table twice, which takes ten times as long as validating it.
    pandas_execution_engine.HASH_THRESHOLD = 0
    settings = base.DataContextConfig(
        analytics_enabled=False,  # a build never touches the network
        progress_bars=base.ProgressBarsConfig(globally=False),
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
    )
    context = gx.get_context(project_config=settings, mode="ephemeral")
    asset = context.data_sources.add_pandas("release").add_dataframe_asset("table")
    return asset.add_batch_definition_whole_dataframe("rows")
