"""Dated labels: nothing old may look new. The tables are synthetic, unless a test reads the real snapshots."""

from datetime import date, timedelta

import polars as pl
import pytest

import bioblind
from bioblind._core.dates import parse_date
from tests.dated import DATES, OLD, memoriser, replies, variant, write_releases
from tests.support import keyed, rows

SINGLE = "criteria provided, single submitter"


def test_only_what_no_earlier_release_mentions_is_new(tmp_path):
    today = [
        variant(900, id=5000, transcript=2),  # listed before under another id
        variant(901, id=5001),  # listed at first with one star, and then withdrawn for a while
        variant(902, id=5),  # absent, but its id is older than the releases
        *(variant(903 + 60 * at, id=5003 + at, condition="Newly found syndrome") for at in range(60)),
    ]
    at_first = [variant(900, id=7), variant(901, id=8, status=SINGLE)]
    sources = write_releases(tmp_path, today=today, at_first=at_first)
    release = bioblind.build("clinvar", tmp_path / "out", sources=sources).path
    dated = dict(rows(release, "answers")["source_id", "public_after"].rows())
    assert [dated[item] for item in ("5000", "5001", "5", "1000", "5003")] == [None, None, None, None, DATES[-1]]
    assert [dated[str(1000 + OLD + later)] for later in (0, 60, 120)] == DATES
    assert set(rows(release, "main")["condition"]) == {"Zorbitol deficiency"}

    recent, older = (rows(release, "answers", split) for split in ("recent", "older"))
    cells = [set(split.group_by("period", "consequence", "label").len().rows()) for split in (recent, older)]
    assert (cells[0] == cells[1], {count for *_, count in cells[0]}) == (True, {20})
    assert older["earlier_label"].equals(older["label"])
    assert sorted(older["group"]) == sorted(recent["group"]) or set(older["group"]) == set(recent["group"])


def test_a_part_of_an_earlier_release_is_refused(tmp_path):
    with pytest.raises(bioblind.InputError, match=r"lacks 200 of the 600 variants \(33%\)"):
        bioblind.build("clinvar", tmp_path / "out", sources=write_releases(tmp_path, known_at_first=400))


def test_earlier_releases_need_dates_of_their_own(tmp_path):
    sources = write_releases(tmp_path)
    first, second, _ = sources["earlier_variants"]
    undated = first.rename(tmp_path / "earlier.txt")
    with pytest.raises(bioblind.InputError, match="needs a date of its own"):
        bioblind.build("clinvar", tmp_path / "out", sources=sources | {"earlier_variants": [undated, second]})
    with pytest.raises(bioblind.InputError, match="not before the variants of 2021-01"):
        bioblind.build(
            "clinvar", tmp_path / "out", sources={"variants": second, "earlier_variants": sources["variants"]}
        )
    assert (
        "recent"
        not in bioblind.build("clinvar", tmp_path / "out", sources=sources | {"earlier_variants": undated}).splits
    )


def test_a_recipe_dates_its_labels(tmp_path):
    (tmp_path / "recipe.toml").write_text(
        'name = "dated"\nquestion = "Up?"\ngene = "gene"\nlabel = "label"\ntext = "text"\naliases = []\n'
        'date = "when"\nid = "study"\n'
    )
    spellings = ["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d.%m.%Y"]
    days = [date(2020, 1, 1) + timedelta(3 * at) for at in range(400)]
    table = [
        (f"ZQ{at}", "1", "up" if at % 5 < 2 else "down", "A protein.", day.strftime(spellings[at % 4]))
        for at, day in enumerate(days)
    ]
    again = [("ZQ0", "2", "up", "Another protein.", "2023-03-01"), ("ZQX", "1", "up", "A protein.", "")]
    frame = pl.DataFrame(table + again, ["gene", "study", "label", "text", "when"], orient="row")
    release = bioblind.build(tmp_path / "recipe.toml", tmp_path / "out", sources={"table": frame}).path
    recent, older = (keyed(release, "main", split) for split in ("recent", "older"))
    published = {f"ZQ{at}": day.isoformat() for at, day in enumerate(days)}
    assert all(after < published[gene] for gene, after in recent["gene", "public_after"].rows())
    assert max(published[gene] for gene in older["gene"]) <= recent["public_after"].min()
    assert recent.height >= older.height > 130
    assert recent.group_by("period").agg(ups=(pl.col("label") == "up").mean())["ups"].unique().to_list() == [0.5]
    assert bioblind.score(release, memoriser(release, "up"), cutoff="2022-03").clean["accuracy"] == 0.5


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2024", "2024-01-01", "2024-12-31"),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        ("13/02/2024", "2024-02-13", None),
    ],
)
def test_a_date_may_be_a_day_a_month_or_a_year(text, first, last):
    days = parse_date(text, "here")
    assert (str(days.first), str(days.last)) == (first, last or first)


@pytest.mark.parametrize(
    ("text", "cause"), [("03/04/2024", "either way round"), ("June", "expected"), ("45000", "expected")]
)
def test_a_doubtful_date_is_refused(text, cause):
    with pytest.raises(bioblind.InputError, match=cause):
        parse_date(text, "here")


@pytest.mark.parametrize(
    ("dataset", "snapshot", "cutoff"), [("clinvar", "clinvar-dated", "2015-10"), ("go", "go", "2022-08")]
)
def test_a_memoriser_of_the_real_earlier_release_is_at_chance(shared, built, dataset, snapshot, cutoff):
    release = built(dataset, shared / f"snapshots/{snapshot}.toml")
    guess = rows(release, "answers")["label"][0]
    models = {"memoriser": memoriser(release, guess), "reader": replies(release, pl.coalesce("lookup", pl.lit(guess)))}
    comparison = bioblind.compare(release, models, cutoff=cutoff)
    remembered, read = (comparison.models[name].clean for name in models)
    assert (remembered["accuracy"], remembered["older"]) == (pytest.approx(remembered["chance"]), 1)
    assert (read["accuracy"], read["n"] > 700) == (pytest.approx(read["baseline"]), True)
    assert list(comparison.models) == ["reader", "memoriser"]
    for split in ("recent", "older"):
        kinds = (
            rows(release, "answers", split).group_by("consequence" if dataset == "clinvar" else "aspect", "label").len()
        )
        assert kinds.select(pl.col("len").n_unique().over(kinds.columns[0]).max()).item() == 1
    assert bioblind.run(release, {"any": str}, cutoff=cutoff, dry_run=True).requests <= 3000
