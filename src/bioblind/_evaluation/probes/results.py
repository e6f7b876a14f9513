"""From the tasks' values to skills, indices, ranks and the rows of a leaderboard."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from bioblind._core.intervals import Floats
from bioblind._evaluation.comparing.board import Estimate, Row
from bioblind._evaluation.probes import tasks
from bioblind._evaluation.probes.key import Key, Mask
from bioblind._evaluation.probes.models import Probe
from bioblind._evaluation.probes.resampling import Resamples, intervals
from bioblind._release.manifest import Manifest

INDEX_TASKS = ("t1", "t2", "t4")
T1_WEIGHTS = {"index_t1_zero": 0.0, "index_t1_quarter": 0.25, "index_t1_half": 0.5}

_REPORTED = (*INDEX_TASKS, "index", *T1_WEIGHTS, *tasks.T3_VARIANTS, "index4")

Figures = dict[str, Any]

_TRACKS = {"fixed_text": "fixed text", "open": "open", "unfiltered": "unfiltered or undeclared text"}
_INDICES = {
    "index": "Index",
    "index_t1_zero": "T1 at 0",
    "index_t1_quarter": "T1 at 1/4",
    "index_t1_half": "T1 at 1/2",
    "index4": "Index-4",
}
_WORDS = {True: "yes", False: "no", None: "undeclared"}


@dataclass(frozen=True)
class Result:
    strata: dict[str, Figures]
    indices: dict[str, Floats]
    """Each stratum's index, in every resample."""
    t1: Floats
    """Each gene's AUROC."""


@dataclass(frozen=True)
class Bench:
    """What is the same for every embedding."""

    key: Key
    probe: Probe
    resamples: Resamples

    def score(self, features: Floats, *, with_t3: bool) -> Result:
        by_gene = {"t1": tasks.go_terms(features, self.key, self.probe)}
        if "t4_partners" in self.key.rows:
            by_gene["t4"] = tasks.partners(features, self.key)
        if with_t3:
            by_gene |= tasks.later_terms(features, self.key, self.probe)
        scores = tasks.endpoint_scores(features, self.key, self.probe) if self.key.endpoints else {}

        strata, indices = {}, {}
        for stratum, members in self.key.strata.items():
            areas, genes = self._means(by_gene, stratum)
            endpoints = _defined({n: self.resamples.auroc(scores[n], self.key.endpoints[n], members) for n in scores})
            if endpoints:
                areas["t2"] = np.mean(list(endpoints.values()), axis=0)
            combined = _indices({task: skill(area) for task, area in areas.items()})
            strata[stratum] = _figures(_REPORTED, areas | combined) | {
                "skill": {task: float(skill(area)[0]) for task, area in areas.items()},
                "t2_endpoints": {name: float(area[0]) for name, area in endpoints.items()},
                "genes": {"stratum": int(members.sum()), **genes},
            }
            if "index" in combined:
                indices[stratum] = combined["index"]
        return Result(strata, indices, by_gene["t1"])

    def score_t3(self, features: Floats) -> dict[str, Figures]:
        by_gene = tasks.later_terms(features, self.key, self.probe)
        means = {stratum: self._means(by_gene, stratum) for stratum in self.key.strata}
        return {name: _figures(tuple(by_gene), areas) | {"genes": genes} for name, (areas, genes) in means.items()}

    def provenance_sensitivity(self, as_released: Result, main: Result) -> Figures | None:
        articles = self.key.values("articles")
        return self._t1_gain(as_released, main, (articles >= 1) & self.key.strata["understudied"])

    def uniprot_sensitivity(self, with_uniprot: Result, main: Result) -> Figures | None:
        """Measure what UniProt's text adds.

        On the genes that have the text, and on those of them with no statement by similarity.
        """
        if "has_uniprot_text" not in self.key.rows:
            return None
        has_text = self.key.values("has_uniprot_text")
        inferred = self.key.values(pl.col("uniprot_by_similarity").fill_null(False))
        gain = self._t1_gain(with_uniprot, main, has_text)
        return gain and gain | {
            "genes_with_text": int(has_text.sum()),
            "without_similarity": self._t1_gain(with_uniprot, main, has_text & ~inferred),
        }

    def _t1_gain(self, result: Result, over: Result, among: Mask) -> Figures | None:
        gains = result.t1 - over.t1
        members = among & ~np.isnan(gains)
        mean = self.resamples.mean(gains, members)
        return None if mean is None else {"difference": float(mean[0]), **intervals(mean), "genes": int(members.sum())}

    def _means(self, by_gene: Mapping[str, Floats], stratum: str) -> tuple[dict[str, Floats], dict[str, int]]:
        means, genes = {}, {}
        for task, values in by_gene.items():
            members = (self.key.earlier_strata if task in tasks.T3_VARIANTS else self.key.strata)[stratum]
            means[task], genes[task] = self.resamples.mean(values, members), int((members & ~np.isnan(values)).sum())
        return _defined(means), genes


def skill(auroc: Floats) -> Floats:
    return 100 * (2 * auroc - 1)


def ranks(results: Mapping[str, Result], stratum: str) -> dict[str, Figures]:
    """Give each row's rank by index, and how far it is behind the first. Equal rows share the better rank."""
    names = [name for name, result in results.items() if stratum in result.indices]
    if not names:
        return {}
    indices = np.array([results[name].indices[stratum] for name in names])
    behind = indices[indices[:, 0].argmax()] - indices
    ranked = {}
    for name, index, gap in zip(names, indices, behind, strict=True):
        places = np.where(np.isnan(index), np.nan, 1 + (indices > index).sum(axis=0))
        ends = {kind: [int(np.floor(low)), int(np.ceil(high))] for kind, (low, high) in intervals(places).items()}
        ranked[name] = {"rank": int(places[0]), **ends, "behind_first": {"index": float(gap[0]), **intervals(gap)}}
    return ranked


def _indices(skills: Mapping[str, Floats]) -> dict[str, Floats]:
    """Average the skills of those tasks that could be scored."""
    indices = {}
    if parts := [skills[task] for task in INDEX_TASKS if task in skills]:
        indices["index"] = np.mean(parts, axis=0)
        if "t3" in skills:
            indices["index4"] = np.mean([*parts, skills["t3"]], axis=0)
    if "t1" in skills and len(parts) > 1:
        others = np.mean(parts[1:], axis=0)
        indices |= {name: weight * skills["t1"] + (1 - weight) * others for name, weight in T1_WEIGHTS.items()}
    return indices


def _figures(names: tuple[str, ...], statistics: Mapping[str, Floats]) -> Figures:
    ends = {name: intervals(statistics[name]) for name in names if name in statistics}
    values = {name: float(statistics[name][0]) if name in statistics else None for name in names}
    return values | {kind: {name: found[kind] for name, found in ends.items()} for kind in ("ci95", "family_ci95")}


def _defined(statistics: Mapping[str, Floats | None]) -> dict[str, Floats]:
    return {name: statistic for name, statistic in statistics.items() if statistic is not None}


def board_rows(rows: Sequence[Mapping[str, Any]], probe: str, manifest: Manifest) -> Iterator[Row]:
    """Make a board's rows for each stratum. The controls without a text stand in every track that has a row here."""
    tracks = [track for track in _TRACKS if any(row["track"] == track for row in rows)]
    for track, stratum, row in product(tracks, rows[0]["ranks"], rows):
        if row["track"] in (track, "control"):
            yield Row(
                name=row["name"],
                dataset=manifest.dataset,
                digest=manifest.digest,
                split=f"{stratum} genes",
                track=f"{_TRACKS[track]}; {probe}",
                version=manifest.version,
                scores=_scores(row["strata"][stratum]),
                notes=notes_on(row),
            )


def notes_on(row: Mapping[str, Any]) -> dict[str, str]:
    declared = row["declaration"]
    return {
        "Coverage": f"{row['coverage']['all']:.1%}",
        "Generated summaries": _WORDS[declared["generated_summaries"]],
        "UniProt text": _WORDS[declared["uniprot_function_text"]],
        "Inputs": declared["inputs_date"] or ("no text" if declared["uses_text"] is False else "undeclared"),
    }


def _scores(figures: Figures) -> dict[str, Estimate]:
    def with_ends(name: str) -> Floats:
        return np.array([figures[name], *figures["ci95"][name]])

    points = {title: with_ends(name) for name, title in _INDICES.items() if figures[name] is not None}
    points |= {f"{task.upper()} skill": skill(with_ends(task)) for task in INDEX_TASKS if figures[task] is not None}
    return {
        title: Estimate(value=round(value, 2), ci95=np.round(ends, 2).tolist())
        for title, (value, *ends) in points.items()
    }
