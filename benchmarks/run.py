"""`make bench`, or `make bench ONLY=genage`. Exits 1 if a figure misses its target."""

import gzip
import hashlib
import json
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

from measure import REFERENCE, SHARED, Figure, Usage, bioblind, in_turns, measure, reference
from tables import audit, false_alarms, recipe

FULL_RELEASE_ROWS = 9_044_810
HGNC = SHARED / "data/human/hgnc_complete_set.2024-10.txt.gz"


def startup(scratch: Path) -> Iterator[Figure]:
    yield Figure("bioblind --help", bioblind("--help", runs=5).seconds, "s", 0.5)


def real_build(dataset: str, scratch: Path, share: float, most_mebibytes: int) -> Iterator[Figure]:
    command = ("build", dataset, "--snapshot", SHARED / f"snapshots/{dataset}.toml", "--out")
    earlier = reference(scratch)
    usage, before = in_turns(
        partial(bioblind, *command, scratch / "release"), partial(earlier, *command, scratch / "first")
    )
    yield Figure(f"Building {dataset}", usage.seconds, "s")
    yield Figure(f"Building {dataset}, against {REFERENCE}", usage.seconds / before.seconds, "x", share)
    yield Figure(f"Building {dataset}, peak memory", usage.mebibytes, "MiB", most_mebibytes)


def genage(scratch: Path) -> Iterator[Figure]:
    yield from real_build("genage", scratch, 0.6, 475)


def go(scratch: Path) -> Iterator[Figure]:
    yield from real_build("go", scratch, 0.6, 811)


def gene_probes(scratch: Path) -> Iterator[Figure]:
    yield from real_build("gene-probes", scratch, 1, 1536)


def clinvar(scratch: Path) -> Iterator[Figure]:
    def build(variants: Path, command: Callable[..., Usage] = bioblind) -> Usage:
        sources = ("--source", f"variants={variants}", "--source", f"hgnc={HGNC}")
        shutil.rmtree(scratch / "release", ignore_errors=True)
        return command("build", "clinvar", *sources, "--out", scratch / "release")

    full, tenth = scaled_clinvar(FULL_RELEASE_ROWS), scaled_clinvar(FULL_RELEASE_ROWS // 10)
    before, usage = in_turns(partial(build, full, reference(scratch)), partial(build, full))
    yield Figure("ClinVar build", usage.seconds, "s")
    yield Figure(f"ClinVar build, against {REFERENCE}", usage.seconds / before.seconds, "x", 0.6)
    yield Figure("ClinVar build, against gzip -t", usage.seconds / measure("gzip", "-t", full).seconds, "x", 4)
    yield Figure("ClinVar build, against a tenth of the rows", usage.seconds / build(tenth).seconds, "x", 11)
    yield Figure("ClinVar build, peak memory", usage.mebibytes, "MiB", 1351)
    yield Figure("ClinVar report.html", (scratch / "release/qc/report.html").stat().st_size / 1e6, "MB", 5)


def dated(scratch: Path) -> Iterator[Figure]:
    """What an earlier release adds to a full-size ClinVar build. It has nineteen in twenty of today's rows."""
    full, before = scaled_clinvar(FULL_RELEASE_ROWS), scratch / "variant_summary_2025-01.txt.gz"
    with gzip.open(full) as rows, gzip.open(before, "wb", compresslevel=6) as file:
        file.writelines(islice(rows, FULL_RELEASE_ROWS * 19 // 20))
    build = ("build", "clinvar", "--source", f"variants={full}", "--source", f"hgnc={HGNC}")
    plain, usage = in_turns(
        partial(bioblind, *build, "--out", scratch / "plain"),
        partial(bioblind, *build, "--source", f"earlier_variants={before}", "--out", scratch / "dated"),
    )
    unpacking = measure("gzip", "-t", before).seconds
    yield Figure(
        "Time added by an earlier release, against gzip -t", (usage.seconds - plain.seconds) / unpacking, "x", 1.5
    )
    yield Figure("Memory added by an earlier release", usage.mebibytes - plain.mebibytes, "MiB", 200)


def gene2go(scratch: Path) -> Iterator[Figure]:
    def build(*sources: object) -> Usage:
        return bioblind(
            "build", "go", "--snapshot", SHARED / "snapshots/go.toml", *sources, "--out", scratch / "release"
        )

    usage = build()
    # Each human row is followed by nine of other species, so that no batch can be dropped whole.
    with (
        gzip.open(SHARED / "data/go/gene2go.human.2026-03.tsv.gz", "rt") as human,
        (scratch / "gene2go").open("w") as padded,
    ):
        padded.write(next(human))
        for line in human:
            rest = line.split("\t", 1)[1]
            padded.write(line + "".join(f"{taxon}\t{taxon}00000000{rest}" for taxon in range(1, 10)))
    added = build("--source", f"annotations={scratch / 'gene2go'}").mebibytes - usage.mebibytes
    yield Figure("GO build, memory added by a tenfold gene2go", added, "MiB", 300)


def score(scratch: Path) -> Iterator[Figure]:
    """ClinVar is the dearest to score, for the checks of the reasoning. Both score the earlier one's release."""
    import polars as pl

    release, replies, earlier = scratch / "release", scratch / "replies.jsonl", reference(scratch, "0f2227b")
    variants = scaled_clinvar(FULL_RELEASE_ROWS // 6)
    earlier("build", "clinvar", "--source", f"variants={variants}", "--source", f"hgnc={HGNC}", "--out", release)
    with replies.open("w") as file:
        for config in ("main", "counterfactual"):
            questions = pl.read_parquet(release / f"data/{config}/test-*", columns=["id", "gene", "hgvs_c"])
            for question, gene, change in questions.sample(100_000, seed=0).iter_rows():
                reply = {
                    "reasoning": f"The change {change} in {gene} may truncate the protein, and loss of function is a "
                    "plausible mechanism. No gnomAD data were provided, so PM2 cannot be assessed.",
                    "answer": ("pathogenic", "benign", "uncertain")[int(question[1:3], 16) % 3],
                    "confidence": int(question[3:5], 16) / 255,
                    "gene": gene,
                    "consequence": "nonsense",
                    "mechanism": "loss_of_function",
                    "evidence": [change, "PVS1"],
                }
                prose = "Here is my reply.\n" * question.endswith("0")  # so that the two parses differ
                print(json.dumps({"id": question, "response": f"{prose}```json\n{json.dumps(reply)}\n```"}), file=file)
    labels = pl.read_ndjson(replies).select("id", prediction=pl.col("response").str.extract(r'"answer": "(\w+)"'))
    labels.write_csv(scratch / "labels.csv")
    for kind, file in {"labels": scratch / "labels.csv", "replies": replies}.items():
        command = ("score", release, file, "--out", scratch / "scores")
        usage, before = in_turns(partial(bioblind, *command), partial(earlier, *command))
        yield Figure(f"Scoring 2 x 100,000 ClinVar {kind}", usage.seconds, "s", 10)
        yield Figure(f"Scoring 2 x 100,000 ClinVar {kind}, against 0f2227b", usage.seconds / before.seconds, "x", 1)
        yield Figure(f"Scoring 2 x 100,000 ClinVar {kind}, peak memory", usage.mebibytes, "MiB", 1024)


def growth(scratch: Path) -> Iterator[Figure]:
    """The costs that grow with the number of models, of a board's rows and of errata."""
    import numpy as np
    import polars as pl

    from bioblind import compare, load
    from bioblind._evaluation.comparing.board import Estimate, add_to_board, read_board

    release, board = scratch / "genage", scratch / "board.jsonl"
    bioblind("build", "genage", "--snapshot", SHARED / "snapshots/genage-lookalikes.toml", "--out", release)
    configs = ("main", "counterfactual", "counterfactual_coarse", "counterfactual_lookalike", "main_coarse")
    asked = pl.concat(load(release, config, "matched").to_polars().select("id", "label") for config in configs)
    random, models = np.random.default_rng(0), []
    for number in range(100):
        answer = pl.when(pl.lit(random.random(asked.height) < number / 150)).then("label").otherwise(pl.lit("unclear"))
        models.append(asked.select("id", prediction=answer, model=pl.lit(f"model {number}")))
    pl.concat(models).write_csv(scratch / "models.csv")
    usage = bioblind("compare", release, scratch / "models.csv", "--out", scratch / "comparison")
    yield Figure("Comparing 100 models, with a page for each", usage.seconds, "s", 60)

    compare(release, models[0], board=board)
    [row] = read_board(board)
    scores = ({"main": Estimate(value=at / 10, ci95=[at / 10 - 3, at / 10 + 3])} for at in range(1000))
    add_to_board(board, [row.model_copy(update={"name": str(at), "scores": own}) for at, own in enumerate(scores)])
    models[1].write_csv(scratch / "one.csv")
    usage = bioblind("compare", release, scratch / "one.csv", "--out", scratch / "one", "--board", board)
    yield Figure("Scoring a model and adding it to a board of 1,000", usage.seconds, "s", 10)

    build = ("build", "clinvar", "--source", f"variants={scaled_clinvar(FULL_RELEASE_ROWS // 10)}")
    bioblind(*build, "--out", scratch / "plain")
    items = pl.read_parquet(scratch / "plain/data/answers/test-*").head(20_000)
    items.select("source_id", label=None, reason=pl.lit("Invented")).write_csv(scratch / "errata.csv")
    bioblind(*build, "--errata", scratch / "errata.csv", "--out", scratch / "mended")
    yield Figure("diff with 20,000 errata", bioblind("diff", scratch / "mended", scratch / "mended").seconds, "s", 10)


def probe(scratch: Path) -> Iterator[Figure]:
    import numpy as np
    import polars as pl

    release, embedding, declarations = scratch / "release", scratch / "vectors.parquet", scratch / "declarations.toml"
    bioblind("build", "gene-probes", "--snapshot", SHARED / "snapshots/gene-probes.toml", "--out", release)
    genes = pl.read_parquet(release / "data/answers/test-*", columns=["gene"])
    genes.with_columns(vector=np.random.default_rng(0).normal(size=(genes.height, 384))).write_parquet(embedding)
    declarations.write_text("[vectors]\nuses_text = false\n")  # so that T3 is scored too
    usage = bioblind("probe", release, embedding, "--declarations", declarations)
    yield Figure(f"Probing {genes.height:,} x 384", usage.seconds, "s", 90)
    yield Figure(f"Probing {genes.height:,} x 384, peak memory", usage.mebibytes, "MiB", 3072)
    for slower, target in {"logistic": 15, "mlp": 30}.items():
        seconds = bioblind("probe", release, embedding, "--declarations", declarations, "--probe", slower).seconds
        yield Figure(f"Probing with {slower}, against ridge", seconds / usage.seconds, "x", target)


def fetch(scratch: Path) -> Iterator[Figure]:
    variants = scaled_clinvar(FULL_RELEASE_ROWS)
    served = scratch / "served"
    for path, file in {
        "pub/clinvar/tab_delimited/variant_summary.txt.gz": variants,
        "tsv/tsv/hgnc_complete_set.txt": HGNC,
    }.items():
        (served / path).parent.mkdir(parents=True)
        (served / path).symlink_to(file)
        with file.open("rb") as content:
            (served / f"{path}.md5").write_text(hashlib.file_digest(content, "md5").hexdigest())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ.update(
            {f"BIOBLIND_URL_{name}": f"http://127.0.0.1:{server.server_port}" for name in ("NCBI", "HGNC")}
        )
        usage = bioblind("fetch", "clinvar", "--out", scratch / "snapshot")
        server.shutdown()
    yield Figure(
        f"Fetching {variants.stat().st_size / 1e6:.0f} MB from loopback, peak memory", usage.mebibytes, "MiB", 250
    )


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def scaled_clinvar(rows: int) -> Path:
    """It takes minutes to write, so it is kept for later runs."""
    file = Path(__file__).resolve().parents[1] / f"out/bench/variant_summary.{rows}.txt.gz"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        measure(sys.executable, SHARED / "tools/scale_clinvar.py", file.with_suffix(".part"), rows)
        file.with_suffix(".part").rename(file)
    return file


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        startup,
        genage,
        clinvar,
        dated,
        go,
        gene2go,
        gene_probes,
        recipe,
        audit,
        false_alarms,
        score,
        growth,
        probe,
        fetch,
    )
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"Unknown benchmark {unknown.pop()}. Choose from {', '.join(BENCHMARKS)}.")
    missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
            os.environ["BIOBLIND_CACHE"] = cache
            for figure in BENCHMARKS[name](Path(scratch)):
                print(figure, flush=True)
                missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
