"""Scoring gene embeddings on a gene-probes release."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._dataset.conventions import ANSWERS
from bioblind._evaluation.probes.controls import annotation_vectors, controls_of
from bioblind._evaluation.probes.coverage import Features, features_of
from bioblind._evaluation.probes.declarations import Declaration, read_declarations, release_dates
from bioblind._evaluation.probes.embeddings import read_embedding
from bioblind._evaluation.probes.key import Key
from bioblind._evaluation.probes.probes import PROBES
from bioblind._evaluation.probes.resampling import Resamples
from bioblind._evaluation.probes.results import INDEX_TASKS, Bench, Result, ranks
from bioblind._io.files import named_after_files
from bioblind._release.hub.opening import open_release
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, as_paths

_AS_RELEASED = re.compile("as[_-]released")


@dataclass(frozen=True, kw_only=True)
class ProbeScores:
    """docs/gene-probes.md explains the figures."""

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


def probe(
    release: PathArgument,
    embeddings: PathArgument | Sequence[PathArgument] = (),
    *,
    probe: str = "ridge",
    declarations: PathArgument | None = None,
    controls: bool = False,
) -> ProbeScores:
    """Score and rank files of embeddings, each in a row that is named after its file.

    `probe` is ridge, logistic or mlp. `declarations` is a TOML file that says what each row was made from.
    """
    if probe not in PROBES:
        raise InputError(f"Expected one of the probes {listing(PROBES)}, found {probe!r}.")
    files = _named(as_paths(embeddings))
    if not files and not controls:
        raise InputError("Name at least one file of embeddings, or ask for --controls.")
    declared = {} if declarations is None else read_declarations(Path(declarations), files)
    opened = open_release(release)
    key = _key_of(opened)
    bench = Bench(key, PROBES[probe], Resamples(key))
    has_t3 = "t3_gained" in key.rows
    earlier = min(release_dates(opened.manifest, "earlier_annotations"), default=None)

    results, rows, warnings = {}, [], []
    for name, features, declaration in _entries(files, declared, key, opened if controls else None):
        log.info("Probing %s", name)
        with_t3 = has_t3 and declaration.predates(earlier)
        results[name] = bench.score(features.vectors, with_t3=with_t3)
        rows.append(
            {
                "name": name,
                "dimensions": features.vectors.shape[1],
                "coverage": features.coverage,
                "declaration": declaration.model_dump(mode="json"),
                "strata": results[name].strata,
            }
        )
        warnings += [f"{name}: {warning}" for warning in features.warnings]
        if name in files and has_t3 and not with_t3:
            dated = f", or inputs from {earlier} or before" if earlier else ""
            warnings.append(f"{name}: T3 and Index-4 are withheld. They need a declaration of no text{dated}.")

    first = next(iter(results.values()))
    ranked = {stratum: ranks(results, stratum) for stratum in first.indices}
    for row in rows:
        row["ranks"] = {stratum: places[row["name"]] for stratum, places in ranked.items()}
    return ProbeScores(
        version=opened.manifest.version,
        digest=opened.manifest.digest,
        probe=bench.probe.description,
        strata=first.strata,
        rows=sorted(rows, key=lambda row: [place["rank"] for place in row["ranks"].values()]),
        t3_baseline=bench.score_t3(annotation_vectors(key)) if has_t3 else None,
        provenance_sensitivity=list(_sensitivities(bench, results)),
        warnings=[*warnings, *_unscored(first)],
    )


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


def _entries(
    files: Mapping[str, Path], declared: Mapping[str, Declaration], key: Key, controls: Release | None
) -> Iterator[tuple[str, Features, Declaration]]:
    """One at a time, so that a long table needs no more memory than its largest row."""
    for name, path in files.items():
        yield name, features_of(read_embedding(path), key), declared.get(name, Declaration())
    for name, vectors, declaration in controls_of(controls, key) if controls else ():
        yield name, Features(vectors, {"genes": key.size, **dict.fromkeys(key.strata, 1.0)}, []), declaration


def _sensitivities(bench: Bench, results: Mapping[str, Result]) -> Iterator[dict[str, Any]]:
    for name, result in results.items():
        twin = _AS_RELEASED.sub("main", name)
        if twin != name and twin in results and (found := bench.provenance_sensitivity(result, results[twin])):
            yield {"as_released": name, "main": twin, **found}


def _unscored(result: Result) -> Iterator[str]:
    for stratum, figures in result.strata.items():
        if absent := [task.upper() for task in INDEX_TASKS if figures[task] is None]:
            yield f"The index of {stratum} genes lacks {listing(absent)}: this release has too few targets for it."
