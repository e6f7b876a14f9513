"""The pages, as people use them in Chromium and in Firefox."""

import polars as pl
import pytest
from playwright.sync_api import expect

import bioblind
from tests.support import keyed, manifest, program, rows

ROW = pl.int_range(pl.len())
PHONE, LAPTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, driver, browser):
    if request.param == "firefox":
        browser = driver.firefox.launch(
            channel="moz-firefox",
            executable_path=program("firefox-esr"),
            firefox_user_prefs={"network.dns.disabled": True},
        )
    page = browser.new_page()
    yield page
    (browser if request.param == "firefox" else page).close()


def opened(tab, file, size=LAPTOP):
    tab.set_viewport_size(size)
    tab.goto(file.as_uri())
    return tab


@pytest.fixture(scope="module")
def comparison(lookalike_genage, tmp_path_factory):
    """Three invented models on every config, each with invalid and missing replies."""
    configs = [name for name in manifest(lookalike_genage)["configs"] if name != "answers"]
    questions = pl.concat(keyed(lookalike_genage, name, "matched")["id", "label"] for name in configs)
    other = pl.col("label").replace({"pro_longevity": "anti_longevity", "anti_longevity": "pro_longevity"})
    answers = {
        name: questions.slice(right).select(
            "id",
            response=pl.when(ROW % 50 == 0).then(pl.lit("?")).when(right > ROW % 10).then("label").otherwise(other),
        )
        for name, right in {"a-provider/its-larger-model": 9, "a-provider/its-smaller-model": 6, "third": 5}.items()
    }
    folder = tmp_path_factory.mktemp("comparison")
    return bioblind.compare(lookalike_genage, answers, out=folder, board=folder / "board.jsonl")


def test_a_gene_is_found_or_the_page_says_where_it_is(tab, comparison, lookalike_genage):
    page = opened(tab, comparison.models["third"].page)
    shown = page.locator(".item h3").first.inner_text()
    page.fill("#search", f" {shown.upper()}")
    assert {name.lower() for name in page.locator(".item:visible h3").all_inner_texts()} == {shown.lower()}
    in_split = set(rows(lookalike_genage, "main", "matched")["gene"].str.to_lowercase())
    absent = next(gene for gene in rows(lookalike_genage, "main")["gene"] if gene.lower() not in in_split)
    page.fill("#search", absent)
    assert page.inner_text("#elsewhere") == f"{absent} is in this release, but not in the split matched."
    assert page.inner_text("#shown") == "0"


def test_a_filter_keeps_the_gene_and_holds_after_back_and_forward(tab, comparison):
    page = opened(tab, comparison.models["third"].page)
    everything = page.inner_text("#shown")
    page.select_option("[name=config]", "counterfactual_coarse")
    filtered = page.inner_text("#shown")
    assert filtered != everything
    assert page.locator(".item:visible h3").first.inner_text() not in ("", "GENE-X")
    page.evaluate("addEventListener('unload', () => {})")  # so that the page is loaded anew, and not kept alive
    page.click("text=All models")
    page.wait_for_selector("#conclusion")
    page.go_back()
    expect(page.locator("[name=config]")).to_have_value("counterfactual_coarse")
    expect(page.locator("#shown")).to_have_text(filtered)


def test_the_comparison_names_the_best_and_shows_its_verdicts(tab, comparison):
    page = opened(tab, comparison.page)
    assert page.inner_text("#conclusion").startswith("a-provider/its-larger-model is clearly the best: it leads")
    verdicts = page.locator("th", has_text="Name test").bounding_box()
    assert verdicts["x"] + verdicts["width"] < LAPTOP["width"] / 2
    warnings = page.locator("#warnings li").all_inner_texts()
    assert sum("Replies are invalid" in warning for warning in warnings) == 1
    assert len(warnings) < sum(len(scores.warnings) for scores in comparison.models.values()) / 2
    assert "An invalid reply counts as wrong" in page.inner_text("body")
    assert page.locator("svg[role=img]").first.get_attribute("aria-label").startswith("Accuracy at each step. a-prov")


def test_the_board_has_its_unit_and_baseline(tab, comparison):
    text = opened(tab, comparison.page.with_name("board.html")).inner_text("body")
    assert "accuracy in percent" in text
    assert "61.3" in text.partition("Best baseline")[2]


def test_every_page_fits_a_phone(tab, comparison, lookalike_genage, real_clinvar):
    reports = (release / "qc/report.html" for release in (lookalike_genage, real_clinvar))
    for file in (comparison.page, comparison.models["third"].page, comparison.page.with_name("board.html"), *reports):
        page = opened(tab, file, PHONE)
        page.evaluate("document.querySelectorAll('details').forEach((part) => { part.open = true })")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], file


def test_a_release_s_report_opens_with_every_check_and_explains_its_figures(tab, lookalike_genage, real_clinvar):
    page = opened(tab, lookalike_genage / "qc/report.html")
    checks = page.locator(".checks").bounding_box()
    assert (page.locator(".checks li").count(), checks["y"] + checks["height"] < LAPTOP["height"]) == (11, True)
    text = page.inner_text("body")
    assert "none is singled out" in text
    assert "0.0% of the items have a text" not in text
    assert all("on matched" in line for line in text.splitlines() if "best possible reader scores" in line)
    assert "is waived on this split" in page.locator(".waiver").first.inner_text()
    page = opened(tab, real_clinvar / "qc/report.html")
    assert "" not in map(str.strip, page.locator("#examples td.text").all_inner_texts())


def test_mmlu_pro_s_report_leads_to_its_questions_on_a_phone(tab, shared, tmp_path):
    file = shared / "data/benchmarks/mmlu-pro.biology.llama-3.1-8b-replies.jsonl.gz"
    audit = bioblind.audit_table(file, tmp_path, text="question", label="answer", choices="options")
    page = opened(tab, audit.page, PHONE)
    assert "44.7%" in page.locator(".verdict li").first.inner_text()
    assert "found 0" not in page.inner_text("body")
    page.locator(".verdict a").first.click()
    question = page.locator(".question").first
    assert 0 < question.bounding_box()["y"] < PHONE["height"]
    options = question.locator("li").all_inner_texts()
    assert question.locator("li.right").inner_text() == max(options, key=len)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def is_on_the_first_screen(locator, size=PHONE):
    box = locator.first.bounding_box()
    return box["x"] + box["width"] <= size["width"] and box["y"] + box["height"] <= size["height"]


def test_a_phone_shows_the_model_and_its_clean_score_without_swiping(tab, built, tmp_path):
    replies = keyed(built("clingen"), "main", "pairs").select("id", prediction="label")
    model = "a-provider/a-model-with-a-rather-long-name-2026-01-01"
    compared = bioblind.compare(built("clingen"), {model: replies}, out=tmp_path, board=tmp_path / "board.jsonl")
    for file in (compared.models[model].page, compared.page, tmp_path / "scorecard.html", tmp_path / "board.html"):
        page = opened(tab, file, PHONE)
        assert fits(page), file
        assert is_on_the_first_screen(page.get_by_text(model)), file
        assert is_on_the_first_screen(page.get_by_text("100.0")), file
        assert not {"Rank", "Name test"} & set(page.locator("th").all_inner_texts()), file
    assert "clean score" in page.inner_text("body")


def test_a_failed_release_says_what_to_do(tab, tmp_path):
    table = pl.DataFrame({"gene": [f"ZQ{at}" for at in range(200)], "glows": ["often", "seldom"] * 100})
    table = table.with_columns(notes="A <b>fin</b> that glows " + pl.col("glows"))
    recipe = 'name = "glow"\nquestion = "?"\ngene = "gene"\nlabel = "glows"\ntext = "notes"\naliases = []'
    (tmp_path / "recipe.toml").write_text(recipe)
    with pytest.raises(bioblind.CheckError):
        bioblind.build(tmp_path / "recipe.toml", tmp_path / "out", sources={"table": table})
    page = opened(tab, tmp_path / "out-failed/report.html", PHONE)
    assert page.inner_text(".verdict").startswith("Failed.")
    assert "Rewrite the items" in page.inner_text("#remedies")
    assert "bioblind run" not in page.inner_text("body")
    assert fits(page)


def test_over_six_thousand_replies_are_sampled_and_a_variant_is_found_by_its_name(tab, real_clinvar, tmp_path):
    items = keyed(real_clinvar, "main")
    page = opened(tab, bioblind.score(real_clinvar, items.select("id", prediction="label"), out=tmp_path).page)
    assert "6,000 replies shown, from a sample of 6,000 of the 12,625" in page.inner_text("body")
    gene, change = items.sort("item_id").row(0, named=True)["gene"], items.sort("item_id")["hgvs_c"][0].split(":")[-1]
    page.fill("#search", f"{gene} {change}")
    assert page.locator(".item:visible h3").first.inner_text() == f"{gene} {change}"
    page.select_option("[name=label]", next(label for label in items["label"] if label != items["label"][0]))
    assert page.inner_text("#elsewhere").startswith("The filters hide 1 of")


def test_invalid_replies_and_a_very_long_question_stay_text_and_fit_a_phone(tab, tmp_path):
    notes = ["A fin. " * 3000 + "ACGT" * 2000, *(f"Fin {at}." for at in range(9))]
    table = pl.DataFrame({"gene": [f"ZQ{at}" for at in range(10)], "glows": ["yes", "no"] * 5, "notes": notes})
    recipe = 'name = "glow"\nquestion = "?"\ngene = "gene"\nlabel = "glows"\ntext = "notes"\naliases = []'
    (tmp_path / "recipe.toml").write_text(recipe)
    release = bioblind.build(tmp_path / "recipe.toml", tmp_path / "out", sources={"table": table}).path
    reply = "<img src=x onerror=alert(1)>" + "z" * 500
    replies = rows(release, "main").select("id", response=pl.lit(reply))
    page = opened(tab, bioblind.score(release, replies, out=tmp_path / "scores").page, PHONE)
    assert (page.locator("b.invalid").count(), page.locator("img").count()) == (10, 0)
    assert reply in page.inner_text("body")
    assert notes[0] in page.inner_text("body")
    assert fits(page)
    assert fits(opened(tab, release / "qc/report.html", PHONE))


def test_one_symbol_of_two_organisms_is_told_apart_by_its_case(tab, real_genage, tmp_path):
    replies = keyed(real_genage, "main").select("id", prediction="label")
    page = opened(tab, bioblind.score(real_genage, replies, out=tmp_path).page)
    for symbol, organism in {"SIR2": "Saccharomyces cerevisiae", "Sir2": "Drosophila melanogaster"}.items():
        page.fill("#search", symbol)
        assert page.locator(".item:visible h3").all_inner_texts() == [f"{symbol} {organism}"]
