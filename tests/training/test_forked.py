import os
import time

import psutil
import pytest

from lucretius.training.forked import Forked


def test_the_result_is_the_same_wherever_the_work_is_done():
    def work():
        return {"watts": [0.1 + 0.2] * 100_000}  # more than a pipe holds

    for wanted in (True, False):
        with Forked(work, wanted) as forked:
            assert forked.result() == work()


def test_an_error_is_raised_where_the_result_is_asked_for():
    with Forked(lambda: 1 / 0) as forked, pytest.raises(ZeroDivisionError):
        forked.result()


def test_work_that_is_not_waited_for_ends_with_the_block():
    before = set(psutil.Process(os.getpid()).children())
    with Forked(lambda: time.sleep(600)):
        pass

    assert set(psutil.Process(os.getpid()).children()) <= before
