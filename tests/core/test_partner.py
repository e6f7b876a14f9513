import os
import pickle
import threading
from functools import partial

import pytest

import bioblind
from bioblind._commands.demo import sample_of
from bioblind._core.backlog import Backlog
from bioblind._core.partner import Partner
from bioblind._core.sharing import FEWEST_ROWS_TO_SHARE, shared_map, started_map
from tests.support import manifest, report


@pytest.fixture
def partner(monkeypatch):
    monkeypatch.setattr("bioblind._core.sharing.has_second_core", lambda: True)
    monkeypatch.setattr("bioblind._core.backlog.has_second_core", lambda: True)
    partner = Partner()
    yield partner
    partner.stop()


@pytest.mark.usefixtures("partner")
def test_many_rows_are_shared_and_keep_their_order(monkeypatch):
    reached, received = threading.Event(), []

    def partners_call(job):
        received.append(pickle.loads(pickle.dumps(job)))
        reached.set()
        return received[-1]()

    help_out = Backlog.help_out
    monkeypatch.setattr("bioblind._core.backlog.PARTNER.call", partners_call)
    monkeypatch.setattr(Backlog, "help_out", lambda backlog: reached.wait() and help_out(backlog))
    assert shared_map(divmod, [(9, 7)]) == [(1, 2)]
    assert not received
    rows = range(FEWEST_ROWS_TO_SHARE + 1)
    assert shared_map(divmod, [(row, 7) for row in rows]) == [divmod(row, 7) for row in rows]
    assert received


@pytest.mark.usefixtures("partner")
def test_a_started_map_is_finished_here_while_the_partner_is_busy():
    freed, rows = threading.Event(), range(FEWEST_ROWS_TO_SHARE + 1)
    with Backlog() as backlog:
        busy = backlog.queued(lambda: freed.wait(60))
        results = started_map(divmod, [(row, 7) for row in rows], backlog)()
        freed.set()
        assert busy()
    assert results == [divmod(row, 7) for row in rows]


def test_a_partner_that_dies_gives_no_answer_and_is_replaced(partner):
    with pytest.raises(bioblind.InputError, match="ended early"):
        partner.call(partial(os._exit, 1))
    assert partner.call(partial(print, "stray output")) is None
    assert partner.call(partial(abs, -1)) == 1


@pytest.mark.usefixtures("partner")
def test_sharing_changes_no_row_and_no_figure(built, tmp_path, monkeypatch):
    alone = built("go")
    monkeypatch.setattr("bioblind._core.sharing.FEWEST_ROWS_TO_SHARE", 2)
    assert bioblind.build("go", tmp_path / "out", snapshot=sample_of("go")).digest == manifest(alone)["digest"]
    assert report(tmp_path / "out") == report(alone)


@pytest.mark.usefixtures("partner")
def test_a_backlog_is_worked_from_both_ends(monkeypatch):
    reached, held = threading.Event(), threading.Event()

    def partners_call(job):
        reached.set()
        held.wait()
        return "partner"

    monkeypatch.setattr("bioblind._core.backlog.PARTNER.call", partners_call)
    with Backlog() as backlog:
        first, last = backlog.shared(lambda: "here"), backlog.shared(lambda: held.set() or "here")
        reached.wait()
        backlog.help_out()
    assert (first(), last()) == ("partner", "here")


@pytest.mark.usefixtures("partner")
def test_jobs_that_only_the_partner_can_do_go_first(monkeypatch):
    monkeypatch.setattr("bioblind._core.backlog.PARTNER.call", lambda job: job())
    held, finished, order = threading.Event(), threading.Event(), []
    with Backlog() as backlog:
        backlog.queued(held.wait)
        backlog.shared(lambda: order.append("shared") or finished.set())
        backlog.queued(lambda: order.append("queued"))
        held.set()
        finished.wait()
    assert order == ["queued", "shared"]


def test_a_job_that_fails_in_the_backlog_fails_where_it_is_awaited():
    with Backlog() as backlog:
        failing, following = backlog.queued(lambda: 1 / 0), backlog.queued(lambda: "done")
        with pytest.raises(ZeroDivisionError):
            failing()
        assert following() == "done"
