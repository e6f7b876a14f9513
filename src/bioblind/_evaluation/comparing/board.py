"""A leaderboard: a file of JSON Lines that only grows, and its two renderings."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from pydantic import Field, ValidationError

from bioblind import __version__
from bioblind._core.errors import CheckError, InputError
from bioblind._core.hashing import text_hash
from bioblind._core.settings import describe
from bioblind._evaluation.comparing.summary import Table, as_markdown, rank_text, ranked
from bioblind._evaluation.scoring.clean import CLEAN
from bioblind._io.rendering import for_markdown, markdown_code, render_page
from bioblind._io.text import read_lines, start_of
from bioblind._io.writing import staged_files, write_text
from bioblind._release.manifest import Record

PARTIAL = "some unanswered"
"""Ends the track of rows that lack answers. They may have no question in common, so they are not ranked."""

_RENDERINGS = (".md", ".html")
_OPENING = "Rows compare only within a table."
_NOTE = (
    f"{_OPENING} A model's score is its accuracy in percent, and an embedding's is in points out of 100. Each has its "
    "95% interval. Ranks are by the first score, and a rank's interval spans the rows whose intervals overlap its own."
)


class Estimate(Record):
    value: float
    ci95: list[float]


class Row(Record):
    name: str
    dataset: str
    digest: str
    split: str
    track: str
    """What else rows must have in common to be ranked together."""
    version: str
    """Of the release, when the row entered."""
    bioblind_version: str = __version__
    scores: dict[str, Estimate]
    """In points. The first is the one to rank by."""
    baselines: dict[str, float] = Field(default_factory=dict, exclude_if=lambda given: not given)
    """For each score that is an accuracy, the best that needs no model. Rows without any are sealed without the key."""
    notes: dict[str, str]
    seal: str = ""
    """A hash of the row and of the seal before it."""

    @property
    def table(self) -> tuple[str, str, str, str]:
        return self.dataset, self.digest, self.split, self.track


def read_board(path: Path) -> list[Row]:
    if path.suffix.lower() in _RENDERINGS:
        raise InputError(f"{path}: that name is for the board's rendering. Give one such as {path.stem}.jsonl.")
    for rendering in map(path.with_suffix, _RENDERINGS):
        if rendering.exists() and _OPENING.encode() not in start_of(rendering):
            raise InputError(
                f"{rendering} is no leaderboard, and the board's rendering would replace it. Give --board another name."
            )
    rows: list[Row] = []
    lines = read_lines(path) if path.exists() else []
    for number, line in enumerate(filter(str.strip, lines), start=1):
        try:
            row = Row.model_validate_json(line)
        except ValidationError as error:
            raise InputError(f"{path}, row {number}: expected a row of a leaderboard: {describe(error)}.") from error
        if row != _sealed(row, rows):
            raise CheckError(f"{path}: row {number} was changed, or a row before it was removed. Restore the file.")
        rows.append(row)
    return rows


def add_to_board(path: Path, entries: Sequence[Row]) -> list[str]:
    """Add rows to a board. Return a warning for each whose name its table already has with other content."""
    warnings = []
    path = path.resolve()
    # The lock lies beside the board and is open to all, since several users may share a folder.
    with FileLock(path.with_name(f".{path.name}.lock"), mode=0o666), staged_files(path.parent) as folder:
        rows = read_board(path)
        for entry in entries:
            earlier = next((row for row in rows if (row.name, row.table) == (entry.name, entry.table)), None)
            if earlier is None:
                rows.append(_sealed(entry, rows))
            elif (earlier.scores, earlier.notes) != (entry.scores, entry.notes):
                warnings.append(
                    f"The board has other scores or notes for {entry.name}, and keeps them. Give this run another name."
                )
        sections = _sections(rows)
        write_text("".join(row.model_dump_json() + "\n" for row in rows), folder / path.name)
        write_text(_as_markdown(sections), folder / f"{path.stem}.md")
        write_text(render_page(__package__, "board.html", sections=sections, note=_NOTE), folder / f"{path.stem}.html")
    return warnings


def _sealed(row: Row, before: Sequence[Row]) -> Row:
    seal = text_hash(before[-1].seal if before else "", row.model_dump_json(exclude={"seal"}))
    return row.model_copy(update={"seal": seal})


def _sections(rows: Sequence[Row]) -> list[tuple[str, tuple[str, str, Table]]]:
    """List each table's heading, digest, basis and content."""
    tables: dict[tuple[str, str, str, str], list[Row]] = {}
    for row in rows:
        tables.setdefault(row.table, []).append(row)
    return [
        (f"{dataset}, {split}: {track}", (digest, _basis_of(members), _table_of(members)))
        for (dataset, digest, split, track), members in tables.items()
    ]


def _basis_of(rows: Sequence[Row]) -> str:
    first = next(iter(rows[0].scores))
    if first == CLEAN:
        return "Ranked on the clean score, where remembering an item's label cannot help."
    return f"Ranked on {first}. Where the labels are public, a rank may rest on memory."


def _table_of(rows: Sequence[Row]) -> Table:
    scores = list(dict.fromkeys(name for row in rows for name in row.scores))
    notes = list(dict.fromkeys(name for row in rows for name in row.notes))
    first = {
        row.name: row.scores[scores[0]] for row in rows if scores[0] in row.scores and not row.track.endswith(PARTIAL)
    }
    clear_wins = [(a, b) for a in first for b in first if first[a].ci95[0] > first[b].ci95[1]]
    ranks = ranked({name: estimate.value for name, estimate in first.items()}, clear_wins)
    in_order = sorted(rows, key=lambda row: ranks[row.name]["rank"] if row.name in ranks else len(rows) + 1)
    baselines = {name: f"{value:.1f}" for row in rows for name, value in row.baselines.items()}
    last_row = ["Best baseline", "", *(baselines.get(name, "-") for name in scores), *[""] * len(notes), ""]
    table = [
        ["Name", "Rank", *scores, *notes, "Entered in"],
        *(
            [
                row.name,
                rank_text(ranks.get(row.name)),
                *(_estimate_text(row.scores.get(name)) for name in scores),
                *(row.notes.get(name, "-") for name in notes),
                f"{row.version} (bioblind {row.bioblind_version})",
            ]
            for row in in_order
        ),
        *([last_row] if baselines else []),
    ]
    return table if len(ranks) > 1 else [[name, *figures] for name, _rank, *figures in table]


def _estimate_text(estimate: Estimate | None) -> str:
    return "-" if estimate is None else f"{estimate.value:.1f} ({estimate.ci95[0]:.1f} to {estimate.ci95[1]:.1f})"


def _as_markdown(sections: Sequence[tuple[str, tuple[str, str, Table]]]) -> str:
    parts = (
        f"## {for_markdown(heading)}\n\n{for_markdown(basis)} Digest: {markdown_code(digest)}\n\n{as_markdown(table)}"
        for heading, (digest, basis, table) in sections
    )
    return "\n".join([f"# Leaderboard\n\n{_NOTE}\n", *parts])
