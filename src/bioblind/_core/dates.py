"""Dates as people write them, which may be a day, a month or a year."""

import re
from dataclasses import dataclass
from datetime import date, datetime

from dateutil import parser

from bioblind._core.errors import InputError

# dateutil fills what a text leaves out from a default, so two defaults give the first and the last day.
_EARLIEST, _LATEST = datetime(1, 1, 1), datetime(9999, 12, 31)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d+\b")


@dataclass(frozen=True, order=True)
class Days:
    """The days that a date may mean."""

    first: date
    last: date

    def __str__(self) -> str:
        digits = 10 if self.first == self.last else 7 if self.first.month == self.last.month else 4
        return self.first.isoformat()[:digits]


def parse_date(text: str, origin: str) -> Days:
    """Read a date. `origin` says where it stands, for the message if it is none or could be two."""
    text = text.strip()
    if (both := _DAY_AND_MONTH.match(text)) and int(both[1]) != int(both[2]) and max(map(int, both.groups())) <= 12:
        raise InputError(f"{origin}: in {text!r} the day and the month could be either way round. Write YYYY-MM-DD.")
    expected = f"{origin}: expected a date such as 2025-06 or 2025-06-30, found {text!r}."
    is_day_first = re.match(r"\d\d?\.", text) is not None
    try:
        first, last = (
            parser.parse(text, default=end, dayfirst=is_day_first, ignoretz=True) for end in (_EARLIEST, _LATEST)
        )
    except (ValueError, OverflowError) as error:
        raise InputError(expected) from error
    if first.year != last.year or not re.search(r"\d{4}|\d+\D\w+\D\d+", text):
        raise InputError(expected)
    return Days(first.date(), last.date())
