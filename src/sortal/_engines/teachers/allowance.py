"""A cap on all the calls of a program that asks again and again, such as the server."""

import threading

from sortal._io.messages import Advice, counted, notify


class Allowance:
    """Several threads may draw on it at once."""

    def __init__(self, most: int | None = None, advice: Advice | None = None) -> None:
        """None is no cap. `advice` says how to raise it."""
        self.most = most
        self.used = 0
        self._advice = advice or Advice()
        self._lock = threading.Lock()

    @property
    def is_used_up(self) -> bool:
        return self.most is not None and self.used >= self.most

    def take_one(self) -> bool:
        """Whether another text may be sent. If not, the user is told."""
        with self._lock:
            if not self.is_used_up:
                self.used += 1
                return True
        self.notify_used_up()
        return False

    def notify_used_up(self) -> None:
        notify(
            f"The cap of {counted(self.used, 'call')} to the teacher has been reached, so the "
            "model answers alone.",
            self._advice,
        )
