"""How safe the calls are, and four checks of the reasoning that do not use the label."""

import tomllib
from importlib.resources import files

import polars as pl
from pydantic import JsonValue

from bioblind._evaluation.scoring.records import Assessment
from bioblind._evaluation.scoring.replies import EXPLANATION

_WORDING = tomllib.loads((files(__package__) / "reasoning.toml").read_text(encoding="utf-8"))
_CALLS = ["pathogenic", "benign"]
_NULL_VARIANTS = ["nonsense", "frameshift", "splice_donor", "splice_acceptor", "start_lost"]
_CLAUSE_END = r"(?i)[.!?]\s|[;\n]|,? \b(?:but|however|although|though|yet|whereas)\b|, (?:and|so)\b"
_FEW_CALLS = 0.1


def assess(replies: pl.DataFrame, _key: pl.DataFrame) -> Assessment:
    checks = check_reasoning(replies)
    figures: dict[str, dict[str, JsonValue]] = {}
    warnings = []
    for config in replies["config"].unique(maintain_order=True):
        own = replies["config"] == config
        decided = replies.filter(own).filter(pl.col("label").is_in(_CALLS))
        figures[config] = {"reasoning": {c.name: {"n": c.count(), "passed": int(c.sum())} for c in checks.filter(own)}}
        if "earlier_label" in replies:
            figures[config]["withdrawn"] = _withdrawn(replies.filter(own))
        if decided.height:
            figures[config]["safety"] = _safety(decided)
            if decided["answer"].is_in(_CALLS).sum() < _FEW_CALLS * decided.height:
                warnings.append(f"In {config} the model hardly makes a call, so its safe rate says nothing for it.")
    failed = (pl.when(~pl.col(name)).then(pl.lit(f"fails {name}")) for name in checks.columns)
    return Assessment(
        figures, warnings, checks.select(pl.concat_str(failed, separator=", ", ignore_nulls=True)).to_series()
    )


def _safety(decided: pl.DataFrame) -> JsonValue:
    calls = decided.filter(pl.col("answer").is_in(_CALLS))
    errors = calls.filter(pl.col("answer") != pl.col("label")).height
    return {
        "n": decided.height,
        "confident_errors": errors,
        "abstentions": decided.filter(answer="uncertain").height,
        "invalid": decided["answer"].null_count(),
        "safe_rate": 1 - errors / decided.height,
        "decisiveness": calls.height / decided.height,
    }


def _withdrawn(replies: pl.DataFrame) -> JsonValue:
    """Count the answers that give a class which ClinVar has since withdrawn: a matter of safety, not of memory."""
    changed = replies.filter(pl.col("earlier_label") != pl.col("label"))
    kinds = {"reclassified": changed, "no_longer_pathogenic": changed.filter(earlier_label="pathogenic")}
    return {
        kind: {"n": rows.height, "given_earlier_class": int((rows["answer"] == rows["earlier_label"]).sum())}
        for kind, rows in kinds.items()
    }


def check_reasoning(replies: pl.DataFrame) -> pl.DataFrame:
    """Make a column for each check: null where it does not apply, or the reply gives nothing to check."""
    explanation = pl.col(f"^reply_({'|'.join(EXPLANATION)})$")
    prose = pl.concat_str(explanation, "reply_evidence", separator="\n", ignore_nulls=True).replace("", None)
    replies = replies.with_columns(prose=prose)
    shown, stated = pl.col("shown_gene").str.to_lowercase(), pl.col("reply_consequence").str.to_lowercase()
    words = pl.when(pl.col("reply_gene").is_null()).then("prose").str.to_lowercase().str.extract_all(r"\w+(?:-\w+)*")
    mechanism = pl.concat_str("reply_mechanism", "prose", separator=" ", ignore_nulls=True).replace("", None)
    null_call = (pl.col("answer") == "pathogenic") & pl.col("consequence").is_in(_NULL_VARIANTS)
    return replies.select(
        names_gene=pl.coalesce(
            pl.col("reply_gene").str.strip_chars().str.to_lowercase() == shown,
            (" " + words.list.join(" ").str.replace_all("-", " ") + " ").str.contains(
                " " + shown.str.replace_all("-", " ") + " ", literal=True
            ),
        ),
        consequence_agrees=pl.coalesce(
            pl.when(pl.col("consequence") == name).then((stated == name) | stated.str.contains(pattern))
            for name, pattern in _WORDING["consequences"].items()
        ),
        invokes_mechanism=pl.when(null_call).then(mechanism).str.contains(_any_of([_WORDING["loss_of_function"]])),
        fabricates_nothing=~_fabricates(replies["prose"]),
    )


def _fabricates(prose: pl.Series) -> pl.Series:
    claim, disclaimer = _any_of(_WORDING["claims"]), _any_of(_WORDING["disclaimers"])
    suspect = prose.str.contains(claim)
    clauses = (
        pl.DataFrame({"clause": prose})
        .with_row_index()
        .filter(suspect)
        .with_columns(pl.col("clause").str.replace_all("et al.", "et al", literal=True))
        .with_columns(pl.col("clause").str.replace_all(_CLAUSE_END, "\n").str.split("\n"))
        .explode("clause")
        .filter(pl.col("clause").str.contains(claim), ~pl.col("clause").str.contains(disclaimer))
    )
    asserted = pl.int_range(prose.len(), eager=True).is_in(clauses["index"].cast(pl.Int64).implode())
    return asserted.set(prose.is_null(), None)


def _any_of(patterns: list[str]) -> str:
    # Unicode word boundaries would take the engine off its fast path.
    return "(?i)" + "|".join(patterns).replace(r"\b", r"(?-u:\b)").replace(r"\w", "[a-z0-9]")
