import ipaddress
import os
import shutil
import socket
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

from tests.servers.hub import Hub
from tests.servers.upstream import Upstream

# Set before `datasets` and `huggingface_hub` are imported, which read them once.
_HOME = tempfile.mkdtemp(prefix="bioblind-tests-")
_HUB = Hub()
os.environ.update(
    HF_ENDPOINT=_HUB.url,
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    HF_HOME=f"{_HOME}/huggingface",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    OMP_NUM_THREADS="1",  # each worker has one core, and idle BLAS threads would spin on the other's
)
os.environ.pop("HF_TOKEN", None)

import bioblind  # noqa: E402
from bioblind._sources import SERVERS  # noqa: E402
from tests.support import SHARED, program, sample_of  # noqa: E402


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)


def pytest_collection_modifyitems(items):
    """Mark as slow the tests of whole commands, and those that need the real data, a browser or a server."""
    for item in items:
        if item.path.parent.name == "commands" or {"shared", "driver", "upstream", "hub"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def _loopback_only():
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host == "localhost" or ipaddress.ip_address(host).is_loopback, f"a test looked up {host}"
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", guarded)
        yield


@pytest.fixture(scope="session")
def shared():
    """Real upstream data, read in place."""
    if not SHARED.is_dir():
        required = os.environ.get("CI") and not os.environ.get("BIOBLIND_WITHOUT_REAL_DATA")
        (pytest.fail if required else pytest.skip)("the real data in ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Build a dataset from a snapshot once, for all the tests that only read it, in whichever worker."""
    base = tmp_path_factory.getbasetemp()
    common = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def release(dataset, snapshot=None):
        out = common / f"built-{dataset}-{snapshot.stem if snapshot else 'sample'}" / dataset
        with FileLock(f"{out.parent}.lock"):
            if not out.exists():
                bioblind.build(dataset, out, snapshot=snapshot or sample_of(dataset))
        return out

    return release


@pytest.fixture(scope="session")
def real_genage(shared, built):
    return built("genage", shared / "snapshots/genage.toml")


@pytest.fixture(scope="session")
def lookalike_genage(shared, built):
    """Real GenAge, built with the organisms' gene lists."""
    return built("genage", shared / "snapshots/genage-lookalikes.toml")


@pytest.fixture(scope="session")
def real_clinvar(shared, built):
    return built("clinvar", shared / "snapshots/clinvar-2021.toml")


@pytest.fixture
def release(built, tmp_path):
    """A copy of the sample GenAge release, free to change."""
    return Path(shutil.copytree(built("genage"), tmp_path / "release"))


@pytest.fixture
def hub(monkeypatch):
    """The stand-in for the Hub, with a token that it accepts. Each test uses repository names of its own."""
    monkeypatch.setenv("HF_TOKEN", Hub.TOKEN)
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: None, time=time.time))
    _HUB.reset()
    return _HUB


@pytest.fixture
def upstream(monkeypatch, tmp_path):
    """A stand-in for every upstream server, and an empty cache."""
    server = Upstream()
    for name in SERVERS:
        monkeypatch.setenv(f"BIOBLIND_URL_{name}", f"{server.url}/{name}")
    monkeypatch.setenv("BIOBLIND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BIOBLIND_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("NCBI_API_KEY", raising=False)
    monkeypatch.setattr("bioblind._snapshots.transport.FIRST_PAUSE_SECONDS", 0)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def driver():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(driver):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
    with driver.chromium.launch(executable_path=program("chromium"), args=quiet) as opened:
        yield opened


@pytest.fixture
def open_page(browser):
    """Open a file in Chromium. The test fails if the page asks for anything else, or raises an error or a dialog."""
    page, surprises = browser.new_page(viewport={"width": 1100, "height": 900}), []
    page.route(lambda url: not url.startswith("file:"), lambda route: (surprises.append(route.request), route.abort()))
    page.on("dialog", lambda dialog: (surprises.append(dialog), dialog.dismiss()))
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("console", lambda message: surprises.append(message.text))

    def opened(file):
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert surprises == []
