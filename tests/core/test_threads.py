from threading import Event

import pytest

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


@pytest.mark.parametrize("count", [1, 3])
def test_an_error_comes_after_the_items_that_were_made_before_it(count):
    def items():
        yield from (1, 2)
        raise ValueError("cut short")

    ahead = made_ahead(items(), count)
    assert [next(ahead), next(ahead)] == [1, 2]
    with pytest.raises(ValueError, match="cut short"):
        next(ahead)
