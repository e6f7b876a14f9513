"""Scoring gene embeddings on a gene-probes release."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from bioblind._commands.compare import check_destinations
from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._dataset import ANSWERS, WITH_UNIPROT
from bioblind._evaluation.comparing.board import add_to_board
from bioblind._evaluation.probes.declarations import Declaration, read_declarations, release_dates
from bioblind._evaluation.probes.entries import (
    Embedder,
    Entry,
    Texts,
    annotation_vectors,
    from_controls,
    from_embedder,
    from_files,
    main_twin,
)
from bioblind._evaluation.probes.key import Key
from bioblind._evaluation.probes.models import PROBES
from bioblind._evaluation.probes.resampling import Resamples
from bioblind._evaluation.probes.results import INDEX_TASKS, Bench, Figures, Result, board_rows, ranks
from bioblind._io.files import named_after_files
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, as_paths


@dataclass(frozen=True, kw_only=True)
class ProbeScores:
    """The scores of embeddings. docs/gene-probes.md explains the figures."""

    version: str
    digest: str
    probe: str
    strata: dict[str, dict[str, Any]]
    """The scores of the first embedding that was given."""
    rows: list[dict[str, Any]]
    """Every embedding and control, best first."""
    t3_baseline: dict[str, dict[str, Any]] | None
    provenance_sensitivity: list[dict[str, Any]]
    warnings: list[str]
    uniprot_sensitivity: list[dict[str, Any]] = field(default_factory=list)


def probe(
    release: PathArgument,
    embeddings: PathArgument | Sequence[PathArgument] = (),
    *,
    probe: str = "ridge",
    declarations: PathArgument | None = None,
    controls: bool = False,
    embedder: str | None = None,
    configs: Sequence[str] | None = None,
    board: PathArgument | None = None,
) -> ProbeScores:
    """Score and rank gene embeddings.

    Args:
        release: A release of gene-probes.
        embeddings: Files of embeddings. Each gets a row that is named after it.
        probe: ridge, logistic or mlp.
        declarations: A TOML file that says what each row was made from.
        controls: Add random vectors, term frequency and TF-IDF.
        embedder: A sentence-transformers model, which gets a row for the texts of each config.
        configs: The texts for `embedder` and TF-IDF. By default all.
        board: A leaderboard to add the rows to.
    """
    if probe not in PROBES:
        raise InputError(f"Expected one of the probes {listing(PROBES)}, found {probe!r}.")
    files = _named(as_paths(embeddings))
    if not (files or embedder or controls):
        raise InputError("Name at least one file of embeddings or an --embedder, or ask for --controls.")
    check_destinations(None, board)
    declared = read_declarations(Path(declarations), [*files, *filter(None, [embedder])]) if declarations else {}
    opened = open_release(release)
    key, texts = _key_of(opened), Texts.of(opened, configs)

    # One at a time, so that a long table needs no more memory than its largest row.
    entries = chain(
        from_files(files, declared, key),
        from_embedder(Embedder(embedder), declared.get(embedder, Declaration()), texts, key) if embedder else (),
        from_controls(texts, key) if controls else (),
    )
    scores = _scored(entries, Bench(key, PROBES[probe], Resamples(key)), opened.manifest)
    if board is not None:
        scores.warnings.extend(add_to_board(Path(board), list(board_rows(scores.rows, scores.probe, opened.manifest))))
    return scores


def _scored(entries: Iterable[Entry], bench: Bench, manifest: Manifest) -> ProbeScores:
    has_t3 = "t3_gained" in bench.key.rows
    earlier = min(release_dates(manifest, "earlier_annotations"), default=None)
    results, rows, warnings = {}, [], []
    for entry in entries:
        log.info("Probing %s", entry.name)
        with_t3 = has_t3 and entry.declaration.predates(earlier)
        results[entry.name] = bench.score(entry.features.vectors, with_t3=with_t3)
        rows.append(_row(entry, results[entry.name]))
        warnings += [f"{entry.name}: {warning}" for warning in entry.features.warnings]
        if entry.origin == "open" and has_t3 and not with_t3:
            dated = f", or inputs from {earlier} or before" if earlier else ""
            warnings.append(f"{entry.name}: T3 and Index-4 are withheld. They need a declaration of no text{dated}.")

    first = next(iter(results.values()))
    ranked = {stratum: ranks(results, stratum) for stratum in first.indices}
    for row in rows:
        row["ranks"] = {stratum: places[row["name"]] for stratum, places in ranked.items()}
    return ProbeScores(
        version=manifest.version,
        digest=manifest.digest,
        probe=bench.probe.description,
        strata=first.strata,
        rows=sorted(rows, key=lambda row: [place["rank"] for place in row["ranks"].values()]),
        t3_baseline=bench.score_t3(annotation_vectors(bench.key)) if has_t3 else None,
        provenance_sensitivity=list(_against_main("as_released", bench.provenance_sensitivity, results)),
        uniprot_sensitivity=list(_against_main(WITH_UNIPROT, bench.uniprot_sensitivity, results)),
        warnings=[*warnings, *_unscored(first)],
    )


def _row(entry: Entry, result: Result) -> dict[str, Any]:
    return {
        "name": entry.name,
        "track": entry.track,
        "dimensions": entry.features.dimensions,
        "coverage": entry.features.coverage,
        "declaration": entry.declaration.model_dump(mode="json"),
        "strata": result.strata,
    }


def _key_of(release: Release) -> Key:
    targets = release.manifest.task.probe
    if targets is None:
        raise InputError(
            f"{release.manifest.dataset} has no tasks for embeddings. Expected a release of gene-probes. "
            "To score answers to questions, use `bioblind score`."
        )
    return Key(release.checked_rows(ANSWERS), targets)


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    if repeated := [path for at, path in enumerate(paths) if path in paths[:at]]:
        raise InputError(f"{repeated[0]} is given twice.")
    return named_after_files(paths)


def _against_main(
    config: str, difference: Callable[[Result, Result], Figures | None], results: Mapping[str, Result]
) -> Iterator[Figures]:
    for name, result in results.items():
        twin = main_twin(name, config)
        if twin and twin in results and (found := difference(result, results[twin])):
            yield {config: name, "main": twin, **found}


def _unscored(result: Result) -> Iterator[str]:
    for stratum, figures in result.strata.items():
        if absent := [task.upper() for task in INDEX_TASKS if figures[task] is None]:
            yield f"The index of {stratum} genes lacks {listing(absent)}: this release has too few targets for it."
