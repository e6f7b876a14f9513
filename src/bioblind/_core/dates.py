"""Dates as people write them, which may be a day, a month or a year."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from dateutil import parser

from bioblind._core.errors import InputError

# dateutil fills what a text leaves out from a default, so two defaults give the first and the last day.
_EARLIEST, _LATEST = datetime(1, 1, 1), datetime(9999, 12, 31)
_MONTHS = 12
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d+\b")


@dataclass(frozen=True, order=True)
class Days:
    """The days that a date may mean."""

    first: date
    last: date

    def __str__(self) -> str:
        digits = 10 if self.first == self.last else 7 if self.first.month == self.last.month else 4
        return self.first.isoformat()[:digits]


def is_day_first_in(texts: Iterable[str]) -> bool | None:
    """Tell from dates such as 25/11/2021 whether a column puts the day first. None unless all that tell agree."""
    pairs = [(int(both[1]), int(both[2])) for text in texts if (both := _DAY_AND_MONTH.match(text.strip()))]
    orders = {first > second for first, second in pairs if max(first, second) > _MONTHS}
    return orders.pop() if len(orders) == 1 else None


def parse_date(text: str, origin: str, *, is_day_first: bool | None = None) -> Days:
    """Read a date. `origin` says where it stands, for the message if it is none or could be two."""
    text = text.strip()
    both = _DAY_AND_MONTH.match(text)
    if both and is_day_first is None and int(both[1]) != int(both[2]) and max(map(int, both.groups())) <= _MONTHS:
        raise InputError(f"{origin}: in {text!r} the day and the month could be either way round. Write YYYY-MM-DD.")
    expected = f"{origin}: expected a date such as 2025-06 or 2025-06-30, found {text!r}."
    is_day_first = bool(is_day_first if both else re.match(r"\d\d?\.", text))
    try:
        first, last = (
            parser.parse(text, default=end, dayfirst=is_day_first, ignoretz=True) for end in (_EARLIEST, _LATEST)
        )
    except (ValueError, OverflowError) as error:
        raise InputError(expected) from error
    if first.year != last.year or not re.search(r"\d{4}|\d+\D\w+\D\d+", text):
        raise InputError(expected)
    return Days(first.date(), last.date())
