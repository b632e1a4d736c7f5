"""A run's one way to a language model: recorded replies first, then the caps, then the server."""

import hashlib
import json
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, TypeVar

from swarmdesk.agents.models import prices, recording
from swarmdesk.agents.models.errors import Halted, NoAnswer
from swarmdesk.agents.models.meter import Meter
from swarmdesk.agents.models.recording import Cost, Reply
from swarmdesk.agents.models.replies import DATA_IS_NOT_ORDERS, Typed, parse, quoted
from swarmdesk.agents.models.settings import LlmSettings, Model, SpendingSettings
from swarmdesk.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 300.0  # seconds
BYTES_PER_TOKEN = 2  # on the safe side: JSON in English has about 3
ECHOED = 2_000  # characters of a bad reply that go back with the error
WARNINGS = 5

log = logging.getLogger("swarmdesk")


@dataclass
class _Line:
    """What a gateway holds only while its process lives."""

    meter: Meter | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    asking: dict[str, threading.Lock] = field(default_factory=dict)
    warned: int = 0

    def __reduce__(self) -> tuple[type["_Line"], tuple[()]]:
        return _Line, ()


@dataclass
class Gateway:
    tape: str  # the name under which its replies are recorded and its spending is counted
    settings: LlmSettings
    spending: SpendingSettings
    to_go_on: str = "run the command again"  # after a cap
    unanswered: int = 0  # failed turns that belong to no meeting: the reflector's and voices'
    _line: _Line = field(default_factory=_Line, compare=False, repr=False)

    def ask(
        self,
        model: Model,
        instructions: str,
        data: object,
        shape: type[Typed],
        fault: Callable[[Typed], str] = lambda reply: "",
        schema: dict[str, Any] | None = None,
    ) -> Typed:
        """A reply of that shape in which `fault` finds none, or else NoAnswer.
        A `schema` may narrow the shape's own, for servers that hold replies to one."""
        schema = schema or shape.model_json_schema()
        opening = [f"{instructions}\n{DATA_IS_NOT_ORDERS}", quoted(data)]
        messages, problem = opening, ""
        for _ in range(model.reasks + 1):
            reply = self._reply(model, messages, schema)
            if problem := reply.error:
                break
            try:
                typed = parse(reply, shape)
                if not (problem := fault(typed)):
                    return typed
            except ValueError as error:
                problem = str(error)
            again = f"That reply is not valid: {problem}. Reply again, with one JSON object only."
            messages = [*messages, reply.text[:ECHOED].strip() or "(nothing)", again]
        self._warn(model, problem)
        raise NoAnswer(problem)

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """In order, but at the same time if models are seated."""
        if len(items) < 2 or not (self.settings.name or self.settings.others):
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.spending.concurrency) as pool:
            try:
                return list(pool.map(work, items))
            except KeyboardInterrupt:  # calls under way end and are kept, and no other begins
                self._meter().halt("The run was interrupted.")
                raise

    def check(self, models: Sequence[Model]) -> None:
        """Fail now on what would fail at the first call."""
        if models and not self.settings.replay:
            if not find_spec("pydantic_ai"):
                raise InputError("Language models need the extra: pip install '.[llm]'.")
            from swarmdesk.agents.models.transport import key_of

            for model in models:
                key_of(model)

    def _reply(self, model: Model, messages: list[str], schema: dict[str, Any]) -> Reply:
        shaping = (model.provider, model.name, model.temperature, model.max_tokens)
        content = json.dumps([*shaping, model.structured, messages, schema])
        request = hashlib.sha256(content.encode()).hexdigest()
        with self._line.lock:
            lock = self._line.asking.setdefault(request, threading.Lock())
        with lock:  # two seats that ask the same must get the one reply that a replay will find
            reply = recording.find(self.tape, request)
            reply = reply or self._call(model, request, messages, schema)
        self._line.asking.pop(request, None)
        return reply

    def _call(
        self, model: Model, request: str, messages: list[str], schema: dict[str, Any]
    ) -> Reply:
        if self.settings.replay:
            raise Halted(
                f"Run {self.settings.replay} recorded no reply to this request, so the two runs "
                "differ in a setting or an input. Resume with `--set llm.replay=` to ask anew."
            )
        from swarmdesk.agents.models.transport import send  # seconds to import

        prompt, meter = json.dumps(messages, ensure_ascii=False), self._meter()
        read = (len(prompt.encode()) + len(json.dumps(schema))) // BYTES_PER_TOKEN
        most, tries = _cost(model, read, model.max_tokens), 0
        while True:
            meter.admit(most)
            cost, error, pause = most, "", 0.0
            try:
                attempt = send(model, messages, schema)
                error = attempt.reply.error
                cost = most if attempt.tokens is None else _cost(model, *attempt.tokens)
                again = attempt.passing and tries < model.retries
                pause = max(attempt.retry_after or 0, min(FIRST_PAUSE * 2**tries, 60) * again)
                if pause > LONGEST_PAUSE:
                    meter.halt(f"The server of {model.name} asks for a pause of {pause:,.0f} s.")
                elif attempt.fatal and not again:
                    meter.halt(f"The model {model.name} cannot be asked: {error}.")
                final = not (again or attempt.fatal or pause > LONGEST_PAUSE)
                recording.keep(
                    self.tape, request, model.name or "", prompt, attempt.reply, cost, final
                )
            finally:
                meter.settle(most, cost, error, pause)
            if final:
                return attempt.reply
            tries += 1

    def _meter(self) -> Meter:
        with self._line.lock:
            if not self._line.meter:
                self._line.meter = Meter(self.spending, recording.spent(self.tape), self.to_go_on)
            return self._line.meter

    def _warn(self, model: Model, problem: str) -> None:
        if self.settings.replay:  # it was told when it happened
            return
        self._line.warned += 1
        if self._line.warned <= WARNINGS:
            rest = " The summary counts the rest." if self._line.warned == WARNINGS else ""
            log.warning("A turn of %s failed: %r.%s", model.name, problem, rest)


def _cost(model: Model, read: int, written: int) -> Cost:
    return Cost(1, read + written, prices.dollars(model, read, written) or 0.0)
