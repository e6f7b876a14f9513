"""Redacted, gene-blinded, leak-checked evaluation datasets from public biology databases.

The names in `__all__`, here and in `bioblind.authoring`, are the public interface. Every other submodule is private,
with or without an underscore.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bioblind._core.errors import BioblindError, CheckError, InputError

if TYPE_CHECKING:
    from bioblind._commands.audit import Audit, audit, audit_table
    from bioblind._commands.build import Build, build, preview
    from bioblind._commands.compare import Comparison, compare
    from bioblind._commands.demo import Demo, demo
    from bioblind._commands.fetch import Fetch, fetch
    from bioblind._commands.lm_eval import LmEvalTasks, lm_eval_tasks
    from bioblind._commands.probe import ProbeScores, probe
    from bioblind._commands.publish import Publication, publish
    from bioblind._commands.reading import Verification, diff, load, verify
    from bioblind._commands.rebuild import Rebuild, rebuild
    from bioblind._commands.run import Scorecard, run
    from bioblind._commands.score import score
    from bioblind._commands.spotcheck import (
        SpotCheck,
        SpotCheckSheet,
        spotcheck_errata,
        spotcheck_export,
        spotcheck_import,
    )
    from bioblind._evaluation.harnesses.planning import RunPlan
    from bioblind._evaluation.scoring.scores import Scores
    from bioblind._release.changes import Diff
    from bioblind._sources.gene_summaries import is_generated_summary

__version__ = "0.3.0"

__all__ = [
    "Audit",
    "BioblindError",
    "Build",
    "CheckError",
    "Comparison",
    "Demo",
    "Diff",
    "Fetch",
    "InputError",
    "LmEvalTasks",
    "ProbeScores",
    "Publication",
    "Rebuild",
    "RunPlan",
    "Scorecard",
    "Scores",
    "SpotCheck",
    "SpotCheckSheet",
    "Verification",
    "audit",
    "audit_table",
    "build",
    "compare",
    "demo",
    "diff",
    "fetch",
    "is_generated_summary",
    "lm_eval_tasks",
    "load",
    "preview",
    "probe",
    "publish",
    "rebuild",
    "run",
    "score",
    "spotcheck_errata",
    "spotcheck_export",
    "spotcheck_import",
    "verify",
]

# Imported on first use: the libraries behind a build take seconds to load.
_MODULES = {
    "_commands.audit": ("Audit", "audit", "audit_table"),
    "_commands.build": ("Build", "build", "preview"),
    "_commands.demo": ("Demo", "demo"),
    "_commands.compare": ("Comparison", "compare"),
    "_commands.fetch": ("Fetch", "fetch"),
    "_commands.lm_eval": ("LmEvalTasks", "lm_eval_tasks"),
    "_commands.probe": ("ProbeScores", "probe"),
    "_commands.publish": ("Publication", "publish"),
    "_commands.reading": ("Verification", "diff", "load", "verify"),
    "_commands.rebuild": ("Rebuild", "rebuild"),
    "_commands.run": ("Scorecard", "run"),
    "_evaluation.harnesses.planning": ("RunPlan",),
    "_commands.score": ("score",),
    "_commands.spotcheck": ("SpotCheck", "SpotCheckSheet", "spotcheck_errata", "spotcheck_export", "spotcheck_import"),
    "_evaluation.scoring.scores": ("Scores",),
    "_release.changes": ("Diff",),
    "_sources.gene_summaries": ("is_generated_summary",),
}

if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any attribute

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"bioblind.{module}"), name)
        raise AttributeError(f"module 'bioblind' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
