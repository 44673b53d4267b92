"""Meters that give watts of the moment, and may take seconds to answer."""

import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable

from lucretius.collection.meters import Meter, plausible
from lucretius.errors import LucretiusError, require

PATIENCE = 15  # seconds to wait for an answer, and for which the last one stands


class Sampled(Meter):
    """Calls `ask` every `every` seconds in a thread, and averages all the watts that it yields."""

    def __init__(
        self,
        name: str,
        scope: str,
        ask: Callable[[], Iterable[float | None]],
        every: float = 1,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.name, self.scope, self._clock = name, scope, clock
        self._fresh: deque[float] = deque(maxlen=100_000)
        self._latest: tuple[float, float | None] = (clock(), None)
        self._failure = ""
        self._answered, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_asking, args=(ask, every), daemon=True).start()
        try:
            remedy = "Check it, or choose another meter."
            require(self._answered.wait(PATIENCE), f"Meter {name} gave no answer. {remedy}")
            require(self._fresh, self._failure or f"Meter {name} gave no reading. {remedy}")
        except BaseException:
            self.close()
            raise

    def read(self) -> float | None:
        if fresh := [self._fresh.popleft() for _ in range(len(self._fresh))]:
            return statistics.fmean(fresh)
        when, watts = self._latest
        return watts if self._clock() - when < PATIENCE else None

    def close(self) -> None:
        self._closed.set()

    def _keep_asking(self, ask: Callable[[], Iterable[float | None]], every: float) -> None:
        while not self._closed.is_set():
            try:
                for watts in ask():
                    require(
                        watts is None or plausible(watts),
                        f"Meter {self.name} reads {watts or 0:g} W, which no running machine "
                        "draws. Enable its power monitoring, or choose another meter.",
                    )
                    self._take(watts)
            except Exception as error:  # were this thread to die, its last watts would stand
                known = isinstance(error, LucretiusError)
                self._failure = str(error) if known else f"Meter {self.name} failed: {error}."
                self._take(None)
            self._closed.wait(every)

    def _take(self, watts: float | None) -> None:
        self._latest = (self._clock(), watts)
        if watts is not None:
            self._fresh.append(watts)
        self._answered.set()
