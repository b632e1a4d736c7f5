"""A run's one way to a language model: recorded replies first, then the caps, then the server."""

import hashlib
import json
import logging
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from swarmdesk.agents.models import prices, recording
from swarmdesk.agents.models.errors import Halted, NoAnswer
from swarmdesk.agents.models.meter import Meter
from swarmdesk.agents.models.recording import Cost, Reply
from swarmdesk.agents.models.replies import (
    DATA_IS_NOT_ORDERS,
    Typed,
    parse,
    quoted,
    shortened,
    tokens_in,
)
from swarmdesk.agents.models.settings import LlmSettings, Model, SpendingSettings
from swarmdesk.core.errors import InputError

if TYPE_CHECKING:
    from swarmdesk.agents.models.transport import Attempt

Item = TypeVar("Item")
Result = TypeVar("Result")

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 300.0  # seconds
ECHOED = 1_000  # tokens of a bad reply that go back with the error
WARNINGS = 5
PROBE, PROBE_TOKENS = ["Reply with an empty JSON object.", "{}"], 16
OLLAMA_CONTEXT = 4_096  # tokens, by default
CUT_PROMPTS = (
    f"Ollama cuts a prompt at {OLLAMA_CONTEXT:,} tokens by default, and does not say so. Start it "
    "with a larger OLLAMA_CONTEXT_LENGTH, or lower llm.brief_tokens."
)

log = logging.getLogger("swarmdesk")


@dataclass
class _Line:
    """What a gateway holds only while its process lives."""

    meter: Meter | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    asking: dict[str, threading.Lock] = field(default_factory=dict)
    erred: set[str] = field(default_factory=set)  # requests
    cutting: set[str | None] = field(default_factory=set)  # models that were seen to cut a prompt
    warned: int = 0

    def __reduce__(self) -> tuple[type["_Line"], tuple[()]]:
        return _Line, ()


@dataclass
class Gateway:
    tape: str  # the name under which its replies are recorded and its spending is counted
    settings: LlmSettings
    spending: SpendingSettings
    to_go_on: str = "run the command again"  # after a cap
    unanswered: int = 0  # failed turns that belong to no meeting: the reflector's and others'
    answered: bool = False  # some turn has succeeded
    problem: str = ""  # of a turn that has not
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
                    self.answered = True
                    return typed
            except ValueError as error:
                problem = str(error)
            again = f"That reply is not valid: {problem}. Reply again, with one JSON object only."
            messages = [*messages, shortened(reply.text, ECHOED).strip() or "(nothing)", again]
        self.problem = problem
        self._warn(model, problem)
        raise NoAnswer(problem)

    @property
    def failure(self) -> str:
        """Empty unless models were asked, and all in vain."""
        if self.answered or not self.problem:
            return ""
        return f"No turn of a model succeeded. One failed with: {self.problem}"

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
            if not reply or self._deserves_another_try(request, reply):
                reply = self._call(model, request, messages, schema)
            if reply.error:
                self._line.erred.add(request)
        self._line.asking.pop(request, None)
        return reply

    def _deserves_another_try(self, request: str, reply: Reply) -> bool:
        """An error from before a resume. A replay and a fork must repeat theirs."""
        settled = self.settings.replay or reply.reused or request in self._line.erred
        return bool(reply.error) and not settled

    def _call(
        self, model: Model, request: str, messages: list[str], schema: dict[str, Any]
    ) -> Reply:
        self.check_may_ask()
        tries = 0
        while True:
            attempt = self._attempt(model, request, messages, schema, tries)
            if not attempt.mended:
                if not attempt.passing or tries == model.retries:
                    break
                tries += 1
        if attempt.fatal:
            self._meter().stop(f"The model {model.name} cannot be asked: {attempt.reply.error}.")
        if attempt.passing or attempt.forbidden:
            self._probe(model, attempt.reply.error)
        if attempt.reply.error:
            recording.give_up(self.tape, request)
        return attempt.reply

    def check_may_ask(self) -> None:
        if self.settings.replay:
            raise Halted(
                f"Run {self.settings.replay} recorded no reply to this request, so the two runs "
                "differ in a setting or an input. Resume with `--set llm.replay=` to ask anew."
            )

    def _probe(self, model: Model, error: str) -> None:
        """If the server fails the least of requests too, the fault is not this turn's. The run then
        stops before its tick is stored, and a resume asks again."""
        brief = model.model_copy(update={"max_tokens": PROBE_TOKENS, "structured": False})
        attempt = self._attempt(brief, "probe", PROBE, {}, model.retries)
        if attempt.passing or attempt.fatal or attempt.forbidden:
            self._meter().stop(f"The model {model.name} cannot be asked: {error}.")

    def _attempt(
        self, model: Model, request: str, messages: list[str], schema: dict[str, Any], tries: int
    ) -> "Attempt":
        """One request, within the caps, after that many tries."""
        from swarmdesk.agents.models.transport import send  # seconds to import

        prompt, meter = json.dumps(messages, ensure_ascii=False), self._meter()
        most = _cost(model, tokens_in(prompt + json.dumps(schema)), model.max_tokens)
        meter.admit(most)
        cost, error, pause = most, "", 0.0
        try:
            attempt = send(model, messages, schema)
            error = attempt.reply.error
            cost = most if attempt.tokens is None else _cost(model, *attempt.tokens)
            if attempt.passing:
                backing_off = min(FIRST_PAUSE * 2**tries, 60) * (tries < model.retries)
                pause = max(attempt.retry_after or 0, backing_off)
            if pause > LONGEST_PAUSE:
                meter.halt(f"The server of {model.name} asks for a pause of {pause:,.0f} s.")
            name = model.name or ""
            recording.keep(self.tape, request, name, prompt, attempt.reply, cost, not error)
        finally:
            meter.settle(most, cost, error, pause)
        if model.name not in self._line.cutting and _was_cut(attempt, messages):
            self._line.cutting.add(model.name)
            log.warning("The server of %s seems to have cut a prompt. %s", model.name, CUT_PROMPTS)
        return attempt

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


@contextmanager
def passing_gateway(settings: LlmSettings, spending: SpendingSettings) -> Iterator[Gateway]:
    """For a command that stores no run."""
    gateway = Gateway(f"passing-{secrets.token_hex(6)}", settings, spending)
    gateway.check(settings.seated)
    try:
        yield gateway
    finally:
        if settings.seated:
            recording.forget(gateway.tape)


def _cost(model: Model, read: int, written: int) -> Cost:
    return Cost(1, read + written, prices.dollars(model, read, written) or 0.0)


def _was_cut(attempt: "Attempt", messages: Sequence[str]) -> bool:
    """It read no more than Ollama's default context, of a prompt that is longer. A prompt has 3 to
    4 bytes a token, and never 6."""
    read, size = (attempt.tokens or (0, 0))[0], len("".join(messages).encode())
    full = attempt.ollama or read >= 0.99 * OLLAMA_CONTEXT
    return 0 < read <= OLLAMA_CONTEXT and size > max(3 * OLLAMA_CONTEXT, 0 if full else 6 * read)
