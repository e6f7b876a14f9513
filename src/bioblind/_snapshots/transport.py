"""What every request to upstream shares: mirrors, and when to try again."""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

import requests
from requests.exceptions import InvalidSchema, InvalidURL, MissingSchema, TooManyRedirects

from bioblind import __version__
from bioblind._core.errors import InputError
from bioblind._core.progress import log
from bioblind._snapshots.pinning import without_credentials
from bioblind._sources import SERVERS

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 300.0
TIMEOUT_SECONDS = (15, 120)
HEADERS = {"User-Agent": f"bioblind/{__version__}"}

_LASTING_FAULTS = (InvalidSchema, InvalidURL, MissingSchema, TooManyRedirects)

Result = TypeVar("Result")


class NotFoundError(InputError):
    pass


class RetryableError(Exception):
    """A fault that another attempt may not meet. Its message never quotes a reply, which may echo a key."""

    def __init__(self, message: str, *, wait: float = 0, made_progress: bool = False) -> None:
        super().__init__(message)
        self.wait, self.made_progress = wait, made_progress


def mirrored(url: str) -> str:
    for name, base in SERVERS.items():
        if url.startswith(f"{base}/") and (mirror := os.environ.get(f"BIOBLIND_URL_{name}")):
            return mirror.rstrip("/") + url.removeprefix(base)
    return url


def shown(url: str) -> str:
    return without_credentials(mirrored(url))


def with_retries(url: str, attempt: Callable[[], Result]) -> Result:
    failures = 0
    while True:
        try:
            return attempt()
        except _LASTING_FAULTS as error:
            raise InputError(f"{shown(url)}: the address leads nowhere ({type(error).__name__}). Check it.") from error
        except requests.RequestException as error:
            fault = RetryableError(f"the connection failed ({type(error).__name__})")
            advice = "Check the network and any proxy, and run the command again"
        except RetryableError as error:
            fault, advice = error, "Run the command again later"
        failures = 1 if fault.made_progress else failures + 1
        if failures == ATTEMPTS or fault.wait > LONGEST_PAUSE_SECONDS:
            raise InputError(f"{shown(url)}: {fault}. {advice}: it resumes where it stopped.")
        log.warning("%s: %s. Trying again.", shown(url), fault)
        time.sleep(max(fault.wait, FIRST_PAUSE_SECONDS * 2 ** (failures - 1)))


def check_status(response: requests.Response, url: str) -> None:
    status = response.status_code
    if status in (408, 429) or status >= 500:
        raise RetryableError(f"the server answered {status}", wait=_retry_after(response))
    if status in (403, 404, 410):  # object stores answer 403 for a missing file
        raise NotFoundError(f"{shown(url)}: the server answered {status}. The file may have moved.")
    if status not in (200, 206):
        raise InputError(f"{shown(url)}: the server answered {status}. Check the address, and any key.")


def header_time(response: requests.Response, name: str) -> datetime | None:
    try:
        return parsedate_to_datetime(response.headers.get(name, "")).replace(tzinfo=UTC)
    except ValueError:
        return None


def _retry_after(response: requests.Response) -> float:
    if moment := header_time(response, "Retry-After"):
        return (moment - datetime.now(UTC)).total_seconds()
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdigit() else 0
