import pytest
from markdown_it import MarkdownIt

import bioblind
from bioblind._io import rendering
from bioblind.builders import DATASETS
from tests.support import GENAGE_SAMPLE, edited, manifest, report, rows

MARKUP = "<b>x</b> | *y* [z](http://example.org) `c` _u_ &amp; {{ 1 }}"


def html(text):
    return MarkdownIt("commonmark").enable("table").render(text)


def test_the_card_states_this_build_s_figures(real_genage):
    card, stored = (real_genage / "README.md").read_text(), manifest(real_genage)
    organism = report(real_genage)["shortcuts"]["organism"]["accuracy"]
    for expected in (
        "| `test` | 1,375 | 475 | 874 | 26 |",
        f"| `test` | organism | {organism:.1%} |",
        "| `sparse_text` | -142 |",
        "| 2023-08-28 | CC BY 3.0 |",
        "doi:10.1093/nar/gkad927",
        stored["digest"],
        stored["key_digest"],
        stored["canary"],
    ):
        assert expected in card
    assert "ynthetic" not in card
    assert "contamination-free" not in card


@pytest.mark.parametrize("dataset", DATASETS)
def test_a_sample_s_card_says_that_it_is_synthetic(built, dataset):
    assert "Synthetic" in (built(dataset) / "README.md").read_text()


def test_markup_in_a_source_stays_text(tmp_path):
    records = edited(
        GENAGE_SAMPLE / "gene_records.jsonl",
        tmp_path / "<i>.jsonl",
        ("catalytic subunit", MARKUP),
    )
    built = bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, sources={"gene_records": records})
    page = html((built.path / "README.md").read_text())
    assert " &lt;b&gt;x&lt;/b&gt; | *y* [z](http://example.org) `c` _u_ &amp;amp; {{ 1 }}. " in page
    assert "<td>&lt;i&gt;.jsonl</td>" in page


def test_backticks_cannot_end_code():
    assert html(rendering.markdown_code("a`b")) == "<p><code>a`b</code></p>\n"
    assert html(rendering.markdown_block("```\n<b>")).count("<pre>") == 1


@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize("config", ["main", "answers"])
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
