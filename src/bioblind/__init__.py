"""Redacted, gene-blinded, leak-checked evaluation datasets from public biology databases.

The names in `__all__`, here and in `bioblind.authoring`, are the public interface. Every other submodule is private,
with or without an underscore.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bioblind._core.errors import BioblindError, CheckError, InputError

if TYPE_CHECKING:
    from bioblind._commands.audit import Audit, audit, audit_table
    from bioblind._commands.build import Build, build
    from bioblind._commands.compare import Comparison, compare
    from bioblind._commands.demo import demo
    from bioblind._commands.diff import Diff, diff
    from bioblind._commands.fetch import Fetch, fetch
    from bioblind._commands.lm_eval import LmEvalTasks, lm_eval_tasks
    from bioblind._commands.load import load
    from bioblind._commands.probe import ProbeScores, probe
    from bioblind._commands.provenance import is_generated_summary
    from bioblind._commands.publish import Publication, publish
    from bioblind._commands.rebuild import Rebuild, rebuild
    from bioblind._commands.run import RunPlan, run
    from bioblind._commands.score import score
    from bioblind._commands.spotcheck import SpotCheck, SpotCheckSheet, spotcheck_export, spotcheck_import
    from bioblind._commands.verify import Verification, verify
    from bioblind._evaluation.scoring.scoring import Scores

__version__ = "0.2.0"

__all__ = [
    "Audit",
    "BioblindError",
    "Build",
    "CheckError",
    "Comparison",
    "Diff",
    "Fetch",
    "InputError",
    "LmEvalTasks",
    "ProbeScores",
    "Publication",
    "Rebuild",
    "RunPlan",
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
    "probe",
    "publish",
    "rebuild",
    "run",
    "score",
    "spotcheck_export",
    "spotcheck_import",
    "verify",
]

# Imported on first use: the libraries behind a build take seconds to load.
_COMMANDS = {
    "audit": ("Audit", "audit", "audit_table"),
    "build": ("Build", "build"),
    "compare": ("Comparison", "compare"),
    "demo": ("demo",),
    "diff": ("Diff", "diff"),
    "fetch": ("Fetch", "fetch"),
    "lm_eval": ("LmEvalTasks", "lm_eval_tasks"),
    "load": ("load",),
    "probe": ("ProbeScores", "probe"),
    "provenance": ("is_generated_summary",),
    "publish": ("Publication", "publish"),
    "rebuild": ("Rebuild", "rebuild"),
    "run": ("RunPlan", "run"),
    "score": ("Scores", "score"),
    "spotcheck": ("SpotCheck", "SpotCheckSheet", "spotcheck_export", "spotcheck_import"),
    "verify": ("Verification", "verify"),
}

if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any attribute

    def __getattr__(name: str) -> object:
        for module, names in _COMMANDS.items():
            if name in names:
                return getattr(import_module(f"bioblind._commands.{module}"), name)
        raise AttributeError(f"module 'bioblind' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
