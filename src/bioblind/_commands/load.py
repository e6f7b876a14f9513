"""Loading questions together with their answers."""

from typing import TYPE_CHECKING

from bioblind._dataset.conventions import ANSWERS, TEST
from bioblind._release.hub.opening import open_release
from bioblind._release.writer import as_arrow
from bioblind._snapshots.pinning import PathArgument

if TYPE_CHECKING:
    from datasets import Dataset


def load(release: PathArgument, config: str = "main", split: str = TEST) -> "Dataset":
    """A config's rows joined to the key, after checking both against the release's digest.

    A key column with the name of a field, such as the unmasked `gene`, gets the prefix `key_`.
    """
    from datasets import Dataset

    opened = open_release(release, needs=lambda found: {found.table(name, split).path for name in (config, ANSWERS)})
    rows = opened.checked_rows(config, split)
    if config != ANSWERS:
        key = opened.checked_rows(ANSWERS, split)
        key = key.rename({name: f"key_{name}" for name in key.columns if name in rows and name != "item_id"})
        rows = rows.join(key, on="item_id", maintain_order="left")
    return Dataset(as_arrow(rows))
