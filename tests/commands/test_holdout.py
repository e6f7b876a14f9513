"""The held-out part: made, kept apart, made again, and used to find training. The tables are synthetic."""

import numpy as np
import polars as pl
import pytest

import bioblind
from tests.dated import variant, write_releases
from tests.support import contents, keyed, manifest, rows


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    bioblind.build(
        "clinvar", folder / "published", sources=write_releases(folder), holdout=folder / "held", holdout_share=0.3
    )
    return folder / "published", folder / "held"


def ids(release):
    return set(rows(release, "answers")["source_id"])


def test_the_parts_are_ordinary_releases_that_share_no_item(parts, tmp_path):
    published, held = parts
    assert (ids(published) & ids(held), len(ids(published) | ids(held))) == (set(), 780)
    assert 0.25 < len(ids(held)) / 780 < 0.35
    assert [bioblind.verify(part).passed and bioblind.audit(part, tmp_path / part.name).passed for part in parts] == [
        True
    ] * 2
    tables = [pl.read_parquet(file).write_json().encode() for file in published.rglob("*.parquet")]
    everything = b"".join([*contents(published).values(), *tables])
    assert [item for item in rows(held, "answers")["item_id"] if item.encode() in everything] == []
    assert "anyone can rebuild" in (published / "README.md").read_text()


def test_a_later_version_keeps_each_item_on_its_side_and_each_erratum_with_it(parts, tmp_path):
    published, held = parts
    secret = min(ids(held))
    (tmp_path / "errata.csv").write_text(f"source_id,label,reason\n{secret},,Retracted\n")
    sources = write_releases(tmp_path, today=[variant(number) for number in range(900, 990)])
    options = {"sources": sources, "previous": published, "errata": tmp_path / "errata.csv"}
    second = bioblind.build("clinvar", tmp_path / "second", holdout=tmp_path / "held", **options).path
    assert (ids(published) < ids(second), ids(held) - ids(tmp_path / "held")) == (True, {secret})
    assert (manifest(second)["errata"], secret in pl.read_parquet(second / "qc/dropped.parquet")["source_id"]) == (
        [],
        False,
    )
    with pytest.raises(bioblind.InputError, match="errata that only its held-out part lists"):
        bioblind.build("clinvar", tmp_path / "third", sources=sources, previous=second)
    with pytest.raises(bioblind.InputError, match="would lose its division into two parts"):
        bioblind.build("clinvar", second, sources=sources)
    with pytest.raises(bioblind.InputError, match="another share would move items"):
        bioblind.build("clinvar", tmp_path / "third", holdout=tmp_path / "other", holdout_share=0.2, **options)
    assert bioblind.rebuild(tmp_path / "held", tmp_path / "again").passed


def test_the_held_out_part_is_made_again_from_the_published_one(parts, tmp_path):
    assert bioblind.rebuild(parts[0], tmp_path / "published", holdout=tmp_path / "held").passed
    assert manifest(tmp_path / "held")["digest"] == manifest(parts[1])["digest"]


def test_what_was_public_cannot_be_held_out(release, tmp_path):
    with pytest.raises(bioblind.InputError, match="held nothing out"):
        bioblind.build("genage", tmp_path / "out", previous=release, holdout=tmp_path / "held")
    with pytest.raises(bioblind.InputError, match="a folder of its own"):
        bioblind.build("genage", tmp_path / "out", holdout=tmp_path / "out/held")


def test_the_held_out_part_is_never_made_public(parts, hub, tmp_path):
    published, held = parts
    with pytest.raises(bioblind.InputError, match="is a held-out part"):
        bioblind.publish(held, "lab/held", public=True)
    bioblind.publish(published, "lab/parts")
    whole = bioblind.build("clinvar", tmp_path / "whole", sources=write_releases(tmp_path), version="2.0.0").path
    with pytest.raises(bioblind.InputError, match="is divided otherwise"):
        bioblind.publish(whole, "lab/parts")


def test_training_is_found_and_the_clean_score_comes_from_the_held_out_part(parts, tmp_path):
    published, held = parts
    known = dict(keyed(published, "main")["prompt", "label"].rows())
    models = {"trained": lambda prompt: known.get(prompt, "benign"), "guesser": lambda _: "benign"}
    options = {"cutoff": "2019", "holdout": held, "configs": ["main"]}
    assert 0 < bioblind.run(published, models, tmp_path, dry_run=True, **options).detectable_training < 0.15
    trained, guesser = map(bioblind.run(published, models, tmp_path, **options).models.get, models)
    assert (trained.holdout["trained"], trained.holdout["published"], guesser.holdout["trained"]) == (True, 1, False)
    assert (trained.clean["accuracy"], trained.clean["n"]) == (
        pytest.approx(1 / 3),
        manifest(held)["configs"]["main"]["splits"]["recent"]["rows"],
    )
    assert "| found |" in (tmp_path / "scorecard.md").read_text()
    assert (
        bioblind.compare(published, tmp_path / "logs", cutoff="2019", holdout=held).models["trained"].holdout
        == trained.holdout
    )
    with pytest.raises(bioblind.InputError, match="give that with --holdout"):
        bioblind.compare(published, tmp_path / "logs")


def test_readers_of_the_upstream_source_are_seldom_accused(parts):
    asked = pl.concat(keyed(part, "main") for part in parts)

    def reader(seed):
        knows = pl.Series(np.random.default_rng(seed).random(asked.height) < 0.5)
        return asked.select("id", prediction=pl.when(knows).then("label").otherwise(pl.lit("benign")))

    compared = bioblind.compare(parts[0], {str(seed): reader(seed) for seed in range(40)}, holdout=parts[1])
    assert sum(scores.holdout["trained"] for scores in compared.models.values()) <= 5
