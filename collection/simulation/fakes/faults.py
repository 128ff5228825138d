"""The ways a call to a platform goes wrong, and when a fake makes them happen."""

import random
import threading
from collections import Counter, defaultdict, deque
from enum import StrEnum


class Fault(StrEnum):
    TIME_OUT_BEFORE = "time-out before the effect"
    TIME_OUT_AFTER = "time-out after the effect"
    DROP_BEFORE = "connection lost before the effect"
    DROP_AFTER = "connection lost after the effect"
    ERROR_BEFORE = "5xx before the effect"
    ERROR_AFTER = "5xx after the effect"
    THROTTLE = "429"


TAKES_EFFECT = (Fault.TIME_OUT_AFTER, Fault.DROP_AFTER, Fault.ERROR_AFTER)
TIME_OUTS = (Fault.TIME_OUT_BEFORE, Fault.TIME_OUT_AFTER)
# Time-outs are never drawn at random: they cost real seconds, and look like lost connections to a client.
QUICK = [fault for fault in Fault if fault not in TIME_OUTS]


class Faults:
    def __init__(self, seed: int = 0) -> None:
        self.rate = 0.0
        self.random = random.Random(seed)
        self.injected: Counter[str] = Counter()
        # Set when a request is left hanging, so that its sender can be killed at that moment.
        self.hanging = threading.Event()
        self._planned: defaultdict[str, deque[Fault]] = defaultdict(deque)

    def plan(self, operation: str, *faults: Fault) -> None:
        """Make the next calls of one operation fail in these ways, ahead of anything planned earlier."""
        self._planned[operation].extendleft(reversed(faults))

    def recover(self) -> None:
        self.rate = 0
        self._planned.clear()

    def draw(self, operation: str) -> Fault | None:
        if self._planned[operation]:
            fault = self._planned[operation].popleft()
        elif self.random.random() < self.rate:
            fault = self.random.choice(QUICK)
        else:
            return None
        self.injected[fault] += 1
        return fault
