import json
import re

import pytest
import tomli_w
from markdown_it import MarkdownIt

import bioblind
from bioblind._io import rendering
from bioblind.builders import DATASETS
from tests.dated import write_releases
from tests.support import GENAGE_SAMPLE, manifest, report, rows

MARKUP = "<b>x</b> | *y* [z](http://example.org) `c` _u_ &amp; {{ 1 }}"


def html(text):
    return MarkdownIt("commonmark").enable("table").render(text)


def test_the_card_states_this_build_s_figures(real_genage):
    card, stored = (real_genage / "README.md").read_text(), manifest(real_genage)
    best = max(
        score["accuracy"] for score in report(real_genage)["splits"]["matched"]["baselines"]["main_coarse"].values()
    )
    for expected in (
        "| `test` | 1,375 | 475 | 874 | 26 |",
        f"| {best:.1%} |",
        "| -142 | The description has too few words |",
        "| 2023-08-28 | CC BY 3.0 |",
        "doi:10.1093/nar/gkad927",
        stored["digest"],
        stored["key_digest"],
        stored["canary"],
    ):
        assert expected in card
    assert "ynthetic" not in card
    assert "| 0 | The" not in card
    assert len(re.findall(r"\w\S*", card.partition("\n# ")[2])) < 1250
    assert "contamination-free" not in card


@pytest.mark.parametrize("dataset", DATASETS)
def test_a_sample_s_card_says_that_it_is_synthetic(built, dataset):
    assert "Synthetic" in (built(dataset) / "README.md").read_text()


def test_the_publisher_s_words_stand_on_the_card_as_text_and_in_croissant(tmp_path):
    about = {
        "authors": [MARKUP],
        "contact": MARKUP,
        "url": "https://example.org/a",
        "citation": f"```{MARKUP}",
        "note": MARKUP,
    }
    (tmp_path / "about.toml").write_text(tomli_w.dumps(about))
    (tmp_path / "errata.csv").write_text(f"source_id,label,reason\n900001,,{MARKUP}")
    given = {"about": tmp_path / "about.toml", "errata": tmp_path / "errata.csv"}
    built = bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, **given)
    page = html((built.path / "README.md").read_text())
    assert page.count("&lt;b&gt;x&lt;/b&gt; | *y* [z](http://example.org) `c` _u_ &amp;amp; {{ 1 }}") == 5
    croissant = json.loads((built.path / "croissant.json").read_text())
    assert (croissant["creator"][0]["name"], croissant["url"]) == (MARKUP, about["url"])


def run_snippet(release, capsys):
    """Run the card's code with a model that fences its reply, and give the figure on each line."""
    [snippet] = re.findall(r"```python\n(.*?)```", (release / "README.md").read_text(), re.DOTALL)
    assert "bioblind" not in snippet
    fenced = snippet.replace("return json.dumps(", 'return "```json\\n%s\\n```" % json.dumps(')
    exec(fenced.replace("path/to/this/folder", str(release)), {})
    lines = map(str.split, capsys.readouterr().out.splitlines())
    return snippet, {name: float(share) for name, share, _, _margin in lines}


@pytest.mark.parametrize("dataset", [name for name in DATASETS if name not in ("gene-probes", "clingen", "go")])
def test_the_card_s_snippet_gives_the_accuracies_that_score_does(built, dataset, capsys):
    release, stored = built(dataset), manifest(built(dataset))
    snippet, printed = run_snippet(release, capsys)
    key = rows(release, "answers", re.search(r'split="(\w+)"', snippet)[1])
    key = key.drop_nulls("lookalike") if "counterfactual_lookalike" in printed else key
    assert ("counterfactual_lookalike" in printed) == ("counterfactual_lookalike" in stored["configs"])
    assert set(printed.values()) == {round((key["label"] == stored["task"]["labels"][0]).mean(), 3)}


@pytest.mark.slow
def test_the_card_s_snippet_gives_the_clean_score(built, tmp_path, capsys):
    assert run_snippet(built("clingen"), capsys)[1] == {"clean": 0}
    dated = bioblind.build("clinvar", tmp_path / "out", sources=write_releases(tmp_path)).path
    assert run_snippet(dated, capsys)[1] == {"clean": 0.333}


def test_a_real_release_has_the_metadata_that_venues_ask_for(real_clinvar):
    croissant = json.loads((real_clinvar / "croissant.json").read_text())
    asked = "creator url rai:dataLimitations rai:dataBiases rai:personalSensitiveInformation rai:dataUseCases"
    asked += " rai:dataSocialImpact rai:hasSyntheticData prov:wasDerivedFrom prov:wasGeneratedBy"
    assert [field for field in asked.split() if croissant.get(field) in (None, "", [])] == []
    assert croissant["datePublished"].startswith("2024-10-")
    assert all(address.startswith("https://") for address in croissant["license"])
    assert "license_name: upstream-terms\nlicense_link: LICENSE" in (real_clinvar / "README.md").read_text()
    assert "NCBI asks for attribution" in (real_clinvar / "LICENSE").read_text()


def test_backticks_cannot_end_code():
    assert html(rendering.markdown_code("a`b")) == "<p><code>a`b</code></p>\n"
    assert html(rendering.markdown_block("```\n<b>")).count("<pre>") == 1


@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize("config", ["main", "answers"])
@pytest.mark.slow
def test_mlcroissant_reads_the_records(built, dataset, config):
    import mlcroissant

    def plain(value):
        return (
            value.decode()
            if isinstance(value, bytes)
            else list(map(plain, value))
            if isinstance(value, list)
            else value
        )

    records = mlcroissant.Dataset(built(dataset) / "croissant.json").records(f"{config}-test")
    assert [tuple(map(plain, record.values())) for record in records] == rows(built(dataset), config).rows()
