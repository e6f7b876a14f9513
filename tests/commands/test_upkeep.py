"""Looking after a release: errata, history, and replies that outlive a version. The verdicts are the tests' own."""

import csv
import json

import pytest

import bioblind
from tests.servers.chat import Chat
from tests.support import GENAGE_SAMPLE, cli, contents, dropped, keyed, manifest, rows, sample_of

ERRATA = "Source ID;Label;Reason\n900001;;Retracted\n900002.0;Anti-Longevity;Misread\n"
ASKED = ["main", "counterfactual", "main_coarse", "counterfactual_coarse"]


@pytest.fixture
def build(tmp_path):
    def built(out, errata=None, **options):
        if errata:
            (tmp_path / "errata.csv").write_text(errata)
        given = tmp_path / "errata.csv" if errata else None
        return bioblind.build("genage", tmp_path / out, snapshot=GENAGE_SAMPLE, errata=given, **options)

    return built


def card(release):
    return (release / "README.md").read_text()


def test_errata_stand_on_the_card_and_in_the_diff_and_are_repeated(build, release, tmp_path):
    second = build("second", ERRATA, previous=release)
    assert (second.version, second.stale_errata) == ("2.0.0", [])
    assert ("900001", "erratum", "Retracted") in dropped(second.path).rows()
    assert "| 900002 | pro_longevity is corrected to anti_longevity | Misread |" in card(second.path)
    changes = bioblind.diff(release, second.path).items
    assert [changes[kind][0]["reason"] for kind in ("removed", "relabelled")] == [
        "erratum: Retracted",
        "erratum: Misread",
    ]
    assert bioblind.rebuild(second.path, tmp_path / "again").passed
    assert card(tmp_path / "again") == card(second.path)

    third = build("third", previous=second.path)
    assert (third.version, third.digest, third.stale_errata) == ("2.0.1", second.digest, [])
    assert [change["version"] for change in manifest(third.path)["history"]] == ["2.0.1", "2.0.0"]
    assert "| 2.0.0 | 1.0.0 | major | 0 | 1 | 1 |" in card(third.path)


@pytest.mark.parametrize(
    ("rows_given", "message"),
    [
        ("900001,long,Why", "the label 'long', expected one of pro_longevity"),
        ("9000011,,Why", "match no item: '9000011'.*such as '9000"),
        ("900001,,", "line 2: found nothing, expected a reason"),
        ("900001,,A\n900001,unclear,B", "line 3: found '900001', expected an item that no earlier row names"),
    ],
)
def test_a_bad_erratum_is_named(build, tmp_path, rows_given, message):
    with pytest.raises(bioblind.InputError, match=message):
        build("out", f"source_id,label,reason\n{rows_given}")
    assert not (tmp_path / "out").exists()


def test_a_folder_keeps_its_errata_and_history(build, release, tmp_path):
    second = build("second", ERRATA, previous=release).path
    before = contents(second)
    with pytest.raises(bioblind.InputError, match="would lose its errata and history"):
        build("second")
    with pytest.raises(bioblind.InputError, match="would lose its errata and history"):
        bioblind.rebuild(release, second)
    with pytest.raises(bioblind.InputError, match=r"would lose its history\."):
        build("second", ERRATA)
    assert contents(second) == before
    assert build("second", ERRATA, previous=release).version == "2.0.0"
    assert build("second", previous=second).version == "2.0.1"
    with pytest.raises(bioblind.InputError, match=r"lower than the previous one, 2\.0\.1"):
        build("third", previous=second, version="1.9.0")


@pytest.mark.parametrize("dataset", ["go", "cell-mixtures", "clinvar"])
def test_an_erratum_keeps_the_key_consistent_or_is_refused(built, tmp_path, dataset):
    item = rows(built(dataset), "answers").row(0, named=True)
    label = next(label for label in manifest(built(dataset))["task"]["labels"] if label != item["label"])
    (tmp_path / "errata.csv").write_text(f'source_id,label,reason\n"{item["source_id"]}",{label},Why\n')
    options = {"snapshot": sample_of(dataset), "errata": tmp_path / "errata.csv"}
    if dataset == "clinvar":
        corrected = rows(bioblind.build(dataset, tmp_path / "out", **options).path, "answers")
        assert corrected.select("label", "classification").row(0) == (label, label)
    else:
        with pytest.raises(bioblind.InputError, match="the rest of this dataset's key follows from it"):
            bioblind.build(dataset, tmp_path / "out", **options)


def test_the_previous_release_must_be_of_the_dataset(build, built):
    with pytest.raises(bioblind.InputError, match="found clinvar and genage"):
        build("out", previous=built("clinvar"))


def test_a_copy_without_the_key_withholds_what_the_errata_say(build, hub, tmp_path):
    bioblind.publish(build("out", ERRATA).path, "lab/errata", key_repo="lab/errata-key")
    public = b"".join(hub.repos["lab/errata"].files().values())
    assert [secret for secret in (b"Misread", b'"900002"') if secret in public] == []
    assert bioblind.rebuild("lab/errata@1.0.0", tmp_path / "again", snapshot=GENAGE_SAMPLE).passed


def test_two_versions_of_genage(shared, hub, tmp_path, monkeypatch):
    """The story that docs/releases.md tells, on the real data."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    first = bioblind.build("genage", tmp_path / "first", snapshot=shared / "snapshots/genage-2019.toml").path
    chat, model = Chat({}), "openai-api/local/guesser"
    options = {"out": tmp_path / "run", "items": 150, "base_url": chat.url}
    bioblind.run(first, model, **options)
    asked_first = {prompt for _, prompt in chat.finished}

    bioblind.spotcheck_export(first, tmp_path / "sheet.csv")
    sheet = list(csv.DictReader((tmp_path / "sheet.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(sheet[0]))
        writer.writeheader()
        writer.writerows(
            row | {"verdict": "ok" if at else "names_gene", "reviewer": "Tester"} for at, row in enumerate(sheet)
        )
    bioblind.spotcheck_import(first, tmp_path / "sheet.csv")
    bioblind.spotcheck_errata(first, tmp_path / "errata.csv")

    given = {"errata": tmp_path / "errata.csv", "previous": first}
    second = bioblind.build("genage", tmp_path / "second", snapshot=shared / "snapshots/genage.toml", **given).path
    assert sheet[0]["item_id"] not in rows(second, "answers")["item_id"]
    assert "found a fault in 1 (" in card(second)
    changes = json.loads(cli("diff", first, second, "--json").stdout)
    assert changes["configs"]["main_coarse"]["reworded"] == changes["reworded"] > 100
    assert (changes["configs"]["main"]["reworded"], changes["bump"]) == (0, "major")

    accepted = sheet[0] | {"verdict": "accepted", "note": "Dropped in the next version", "reviewer": "Tester"}
    with (tmp_path / "accepted.csv").open("w", newline="") as file:
        csv.writer(file).writerows([accepted, accepted.values()])
    bioblind.spotcheck_import(first, tmp_path / "accepted.csv")
    assert [bioblind.publish(release, "lab/upkeep").version for release in (first, second)] == ["1.0.0", "2.0.0"]

    scores = bioblind.run("lab/upkeep@2.0.0", model, **options).models[model]
    chat.stop()
    needed = {
        prompt
        for name in ASKED
        for prompt in keyed(second, name).filter(rows(second, name)["id"].is_in(scores.items["id"].implode()))["prompt"]
    }
    assert set(chat.finished.values()) == {1}
    assert 0 < chat.finished.total() - len(asked_first) == len(needed - asked_first) < len(needed) / 3
    assert {(figures["n"], figures["missing"]) for figures in scores.configs.values()} == {(150, 0)}

    with pytest.raises(bioblind.InputError, match="--previous"):
        bioblind.score(second, tmp_path / "run/logs")
    later = bioblind.score(second, tmp_path / "run/logs", previous=first)
    assert (later.retired > 0, later.configs) == (True, scores.configs)
