from threading import Event

from bioblind._core.threads import made_ahead


def test_an_abandoned_reader_does_not_wait_for_its_thread():
    closed, finished = Event(), Event()

    def items():
        yield 1
        closed.wait(5)
        finished.set()

    ahead = made_ahead(items())
    assert next(ahead) == 1
    ahead.close()
    assert not finished.is_set()
    closed.set()
