"""Holds calls within the caps, however many threads ask at once."""

import threading
import time
from typing import NoReturn

from swarmdesk.agents.models.errors import Halted
from swarmdesk.agents.models.recording import Cost
from swarmdesk.agents.models.settings import SpendingSettings


class Meter:
    def __init__(self, caps: SpendingSettings, spent: Cost, to_go_on: str) -> None:
        self._caps, self._spent, self._to_go_on = caps, spent, to_go_on
        self._under_way: list[Cost] = []
        self._change = threading.Condition()
        self._quiet_until = 0.0
        self._errors = 0
        self._halted = ""

    def admit(self, most: Cost) -> None:
        """Wait for a place. A call is made only if the most that it can cost fits every cap."""
        with self._change:
            while not self._halted:
                wait = self._quiet_until - time.monotonic()
                breach = self._breach(sum(self._under_way, self._spent + most))
                if breach and not self._under_way:
                    self._halted = breach
                    self._change.notify_all()
                elif breach or wait > 0 or len(self._under_way) >= self._caps.concurrency:
                    self._change.wait(wait if wait > 0 else None)
                else:
                    self._under_way.append(most)
                    return
            raise Halted(self._halted)

    def settle(self, most: Cost, cost: Cost, error: str, pause: float) -> None:
        """A `pause` holds back every thread: a server that asks for one means them all."""
        with self._change:
            self._under_way.remove(most)
            self._spent += cost
            self._quiet_until = max(self._quiet_until, time.monotonic() + pause)
            self._errors = self._errors + 1 if error else 0
            if self._errors >= self._caps.errors:
                self.halt(f"{self._errors} calls in a row have failed, the last with {error}.")
            self._change.notify_all()

    def halt(self, cause: str) -> None:
        with self._change:
            self._halted = self._halted or cause
            self._change.notify_all()

    def stop(self, cause: str) -> NoReturn:
        self.halt(cause)
        raise Halted(self._halted)

    def _breach(self, total: Cost) -> str:
        for name in ("calls", "tokens", "dollars"):
            if getattr(total, name) > (cap := getattr(self._caps, name)):
                return (
                    f"The next call could pass the cap spending.{name}={cap:.12g}, with "
                    f"{round(getattr(self._spent, name), 4):,} spent. To go on, {self._to_go_on} "
                    f"with --set spending.{name}=N."
                )
        return ""
