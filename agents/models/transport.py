"""One request to one server, through pydantic-ai. Only this module ever holds a key."""

import asyncio
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.models import Model as Client
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from swarmdesk.agents.models.errors import Halted
from swarmdesk.agents.models.recording import Reply
from swarmdesk.agents.models.refusals import cause_in, wait_asked
from swarmdesk.agents.models.settings import Model

USUAL_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
NO_KEY = "no-key-is-set"  # the clients insist on one
SHORTEST_SECRET = 8  # a shorter key is a placeholder, such as "none" or "1", that replies may hold
MAX_REPLY, MAX_ERROR = 1_000_000, 300  # characters
PASSING = (408, 409, 429)  # and every 5xx
REFUSED = (401, 402, 404, 405)
NEW_LIMIT, TEMPERATURE = "max_completion_tokens", "temperature"
NO_SCHEMAS = " If this server takes no JSON schema, set llm.structured=false."

_starting = threading.Lock()
# By url and name: the parameters over which a model has refused what we send by default.
_quirks: dict[tuple[str | None, str | None], frozenset[str]] = {}


@dataclass(frozen=True, slots=True)
class Attempt:
    reply: Reply
    tokens: tuple[int, int] | None = (0, 0)  # read and written; None where the server does not say
    passing: bool = False  # the error may pass, so another try is worth it
    retry_after: float | None = None
    fatal: bool = False  # every other request would end the same way
    forbidden: bool = False  # either the key or this one prompt
    mended: bool = False  # the next request will be in the form that the server asks for
    ollama: bool = False


def key_of(model: Model) -> str:
    """The provider's usual key goes only to the provider's own service."""
    name = model.key_env or (None if model.url else USUAL_KEYS[model.provider])
    if name is None:
        return NO_KEY
    if not (key := os.environ.get(name, "").strip()):
        other = "" if model.url else ", or name a server of your own by its url"
        raise Halted(f"The model {model.name} needs a key: set the variable {name}{other}.")
    if not (key.isascii() and key.isprintable()):
        raise Halted(f"The key in {name} holds a line break or a character outside ASCII.")
    return key


def send(model: Model, messages: Sequence[str], schema: dict[str, Any]) -> Attempt:
    """`messages` are the instructions, and then the user's and the model's in turn."""
    key, quirks = key_of(model), _quirks.get((model.url, model.name), frozenset())
    with _starting:
        client = _client(model.provider, model.name, model.url, key, NEW_LIMIT in quirks)
        loop = _loop()

    def failed(cause: object, advice: str = "", **rest: Any) -> Attempt:
        words = " ".join(_clean(cause, key).split())[:MAX_ERROR]
        return Attempt(Reply(error=words + advice), **rest)

    request = asyncio.wait_for(_request(client, model, messages, schema, quirks), model.timeout)
    try:
        response = asyncio.run_coroutine_threadsafe(request, loop).result()
    except (TimeoutError, exceptions.ModelTimeoutError):
        return failed(f"no reply within {model.timeout:g} s", tokens=None, passing=True)
    except exceptions.ModelHTTPError as error:
        status, cause = error.status_code, cause_in(error.body)
        fatal = status in REFUSED or isinstance(error, exceptions.ModelQuotaExceededError)
        invalid = status in (400, 422)
        over_schema = status == 422 or (invalid and "response_format" in cause)
        return failed(
            f"HTTP {status}: {cause or 'the server gave no reason'}",
            NO_SCHEMAS * (over_schema and model.structured),
            retry_after=error.retry_after or wait_asked(error.headers or {}, error.body),
            fatal=fatal,
            passing=not fatal and (status in PASSING or status >= 500),
            forbidden=status == 403 and not fatal,
            mended=invalid and _learn_quirk(model, quirks, cause),
        )
    except exceptions.ModelConnectionError:
        return failed(f"no connection to {model.url or model.provider}", passing=True, fatal=True)
    except (exceptions.AgentRunError, ValueError) as error:
        return failed(f"a response that cannot be read: {error}", tokens=None, passing=True)
    text = "".join(part.content for part in response.parts if isinstance(part, TextPart))
    tokens = (response.usage.input_tokens, response.usage.output_tokens)
    reply = Reply(_clean(text, key)[:MAX_REPLY], response.finish_reason == "length")
    return Attempt(
        reply, tokens if any(tokens) else None, ollama="ollama" in response.usage.details
    )


def _learn_quirk(model: Model, sent_with: frozenset[str], cause: str) -> bool:
    """Reasoning models refuse `max_tokens` and a temperature, behind any host."""
    ours = [NEW_LIMIT, *[TEMPERATURE] * (model.temperature is None)]
    named = {each for each in ours if each in cause.lower()} - sent_with
    if named and model.provider == "openai":
        with _starting:
            _quirks[model.url, model.name] = _quirks.get((model.url, model.name), sent_with) | named
        return True
    return False


async def _request(
    client: Client,
    model: Model,
    messages: Sequence[str],
    schema: dict[str, Any],
    quirks: frozenset[str],
) -> ModelResponse:
    history: list[ModelMessage] = [
        ModelRequest([SystemPromptPart(messages[0]), UserPromptPart(messages[1])])
    ]
    for said, answer in zip(messages[2::2], messages[3::2], strict=True):
        history += [ModelResponse([TextPart(said)]), ModelRequest([UserPromptPart(answer)])]
    parameters = ModelRequestParameters()
    if model.structured and client.profile.get("supports_json_schema_output"):
        shape = OutputObjectDefinition(schema, name="reply")
        parameters = ModelRequestParameters(output_mode="native", output_object=shape)
    settings = ModelSettings(max_tokens=model.max_tokens, timeout=model.timeout)
    # The providers' newer models refuse any temperature.
    takes_one = model.url and model.provider == "openai" and TEMPERATURE not in quirks
    if model.temperature is not None or takes_one:
        settings["temperature"] = model.temperature or 0
    return await model_request(
        client, history, model_settings=settings, model_request_parameters=parameters
    )


@cache
def _client(provider: str, name: str, url: str | None, key: str, new_limit: bool) -> Client:
    """The clients' own retries are off, since each try must pass the caps."""
    if provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=url, max_retries=0)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=anthropic))
    from openai import AsyncOpenAI
    from openai.types.chat import ChatCompletion
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    class Counted(OpenAIChatModel):
        def _map_usage(self, response: ChatCompletion) -> RequestUsage:
            usage = super()._map_usage(response)
            # xAI and Gemini leave thinking out of the completion's count, but bill it.
            total = getattr(response.usage, "total_tokens", None) or 0
            usage.output_tokens = max(usage.output_tokens, total - usage.input_tokens)
            if response.system_fingerprint == "fp_ollama":
                usage.details["ollama"] = 1
            return usage

    openai = AsyncOpenAI(api_key=key, base_url=url, max_retries=0)
    # Ollama and others ignore the newer name of the limit, so it goes only where it is needed.
    needed = new_limit or openai.base_url.host.endswith(("api.openai.com", ".openai.azure.com"))
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=needed)
    return Counted(name, provider=OpenAIProvider(openai_client=openai), profile=profile)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A client belongs to one event loop, and the caller's thread may have a loop of its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop


def _clean(text: object, key: str) -> str:
    """Servers echo keys in their errors, and PostgreSQL stores neither NUL nor half a character."""
    cleaned = str(text).replace("\0", "").encode(errors="replace").decode()
    return cleaned.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else cleaned
