"""The scan's last test, on spellings that the redactor has no rule for. All names are invented."""

import polars as pl
import pytest

from bioblind._io.markup import clean_text
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, Scanner


def is_flagged(text, name="ZQM9"):
    names = pl.DataFrame({"gene": "g", "name": name, "is_symbol": " " not in name})
    scanner = Scanner(names, Lexicon.parse(["lethal*", "dominant", "anemia"]))
    shown = pl.DataFrame({"item_id": "i", GENE: "g", "text": text})
    return not scanner.scan(shown, ["text"], blinded=True, full_names=True).is_empty()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (r"Loss of **ZQM**$_{9}$ slows growth.", "ZQM9"),
        ("Loss of ZQM. 9 slows growth.", "ZQM9"),
        ("The line UASZQM9RNAi is small.", "ZQM9"),
        ("Loss of antizorbatinlike factors.", "ZORBATIN"),
        ("Loss of Z. Q. R. B. slows growth.", "ZQRB"),
        ("The XZQRBflox line is small.", "ZQRB"),
        ("Its loss is le*thal.", "ZQM9"),
        ("Its loss is synthlethal.", "ZQM9"),
        ("It is codominant.", "ZQM9"),
        ("It causes anaemia.", "ZQM9"),
    ],
)
def test_an_unforeseen_spelling_is_flagged(text, name):
    assert is_flagged(text, name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("ZQM90 is a relative.", "ZQM9"),
        ("Zorb2 is a relative.", "Zorb"),
        ("A ZAD synthetase.", "Zadsyn"),
        ("It signals 2 ways.", "ALS2"),
        ("It is secreted.", "SECRET"),
        ("It is of the zorbin family.", "zorbin F"),
        ("ZQM GENE-X 9", "ZQM9"),
        ("It is in the whole thalamus.", "ZQM9"),
        ("It is the predominant form.", "ZQM9"),
    ],
)
def test_letters_that_meet_by_chance_are_not(text, name):
    assert not is_flagged(text, name)


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("Ca<sub>V</sub>2.2 &amp; 10<sup>-5</sup>", "CaV2.2 & 10^-5"),
        ("<p>One.</p><p>Two.</p>", "One. Two."),
        ("IL-1\xce\xb2", "IL-1\u03b2"),
        ("p<a and b>c, in 5%25 of R&D, \u201cquoted\u201d", None),
    ],
)
def test_text_is_cleaned(written, clean):
    assert clean_text(written) == (clean or written)
