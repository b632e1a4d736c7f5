"""The asynchronous loop: each result that arrives frees a worker for a new rollout at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain
from queue import SimpleQueue
from typing import TypeVar

from pydantic import BaseModel

from swarmdesk.core.errors import InputError
from swarmdesk.engine.tuning.learner import Learner, Rollout

Result = TypeVar("Result")


class Arrival(BaseModel, frozen=True):
    rollout: int
    seed: int
    version: int  # of the policy that drew it
    age: int  # the updates since then
    reward: float


def train(
    learner: Learner,
    updates: int,
    width: int,
    start: Callable[[Rollout], Future[Result]],
    reward_of: Callable[[Result], float],
    order: Iterable[int] = (),
) -> Iterator[Arrival]:
    """Keep `width` rollouts in flight. Results are taken in `order`, and after it as they come."""
    flying: dict[int, tuple[Rollout, Future[Result]]] = {}
    finished: SimpleQueue[int] = SimpleQueue()

    def launch() -> None:
        rollout = learner.propose()
        flying[rollout.number] = rollout, (future := start(rollout))
        future.add_done_callback(lambda _: finished.put(rollout.number))

    numbers = chain(order, (number for number in iter(finished.get, None) if number in flying))
    while learner.version < updates:
        while len(flying) < width:
            launch()
        if (number := next(numbers)) not in flying:
            raise InputError(f"The log is out of order: rollout {number} was not in flight.")
        rollout, future = flying.pop(number)
        reward, age = reward_of(future.result()), learner.version - rollout.version
        learner.accept(rollout, reward)
        yield Arrival(
            rollout=number, seed=rollout.seed, version=rollout.version, age=age, reward=reward
        )
