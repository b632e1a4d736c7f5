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

from swarmdesk.agents.models.errors import Halted
from swarmdesk.agents.models.recording import Reply
from swarmdesk.agents.models.settings import Model

USUAL_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
NO_KEY = "no-key-is-set"  # the clients insist on one
SHORTEST_SECRET = 8  # a shorter key is a placeholder, such as "none" or "1", that replies may hold
MAX_REPLY, MAX_ERROR = 1_000_000, 300  # characters
PASSING = (408, 409, 429)  # and every 5xx
REFUSED = (401, 402, 403, 404, 405)

_starting = threading.Lock()


@dataclass(frozen=True, slots=True)
class Attempt:
    reply: Reply
    tokens: tuple[int, int] | None = (0, 0)  # read and written; None where the server does not say
    passing: bool = False  # the error may pass, so another try is worth it
    retry_after: float | None = None
    fatal: bool = False  # every other request would end the same way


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
    key = key_of(model)
    with _starting:
        client, loop = _client(model.provider, model.name, model.url, key), _loop()

    def failed(cause: object, **rest: Any) -> Attempt:
        return Attempt(Reply(error=" ".join(_clean(cause, key).split())[:MAX_ERROR]), **rest)

    request = asyncio.wait_for(_request(client, model, messages, schema), model.timeout)
    try:
        response = asyncio.run_coroutine_threadsafe(request, loop).result()
    except (TimeoutError, exceptions.ModelTimeoutError):
        return failed(f"no reply within {model.timeout:g} s", tokens=None, passing=True)
    except exceptions.ModelHTTPError as error:
        status = error.status_code
        fatal = status in REFUSED or isinstance(error, exceptions.ModelQuotaExceededError)
        return failed(
            f"HTTP {status}: {_message(error.body)}",
            retry_after=error.retry_after,
            fatal=fatal,
            passing=not fatal and (status in PASSING or status >= 500),
        )
    except exceptions.ModelConnectionError:
        return failed(f"no connection to {model.url or model.provider}", passing=True, fatal=True)
    except (exceptions.AgentRunError, ValueError) as error:
        return failed(f"a response that cannot be read: {error}", tokens=None, passing=True)
    text = "".join(part.content for part in response.parts if isinstance(part, TextPart))
    tokens = (response.usage.input_tokens, response.usage.output_tokens)
    reply = Reply(_clean(text, key)[:MAX_REPLY], response.finish_reason == "length")
    return Attempt(reply, tokens if any(tokens) else None)


async def _request(
    client: Client, model: Model, messages: Sequence[str], schema: dict[str, Any]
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
    if model.temperature is not None or (model.url and model.provider == "openai"):
        settings["temperature"] = model.temperature or 0
    return await model_request(
        client, history, model_settings=settings, model_request_parameters=parameters
    )


@cache
def _client(provider: str, name: str, url: str | None, key: str) -> Client:
    """The clients' own retries are off, since each try must pass the caps."""
    if provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=url, max_retries=0)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=anthropic))
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(api_key=key, base_url=url, max_retries=0)
    # Other servers may know only the older name of the limit on a reply's length.
    own_service = openai.base_url.host == "api.openai.com"
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=own_service)
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=openai), profile=profile)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A client belongs to one event loop, and the caller's thread may have a loop of its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop


def _message(body: object) -> object:
    """Both providers' errors hold one, at the top or under "error"."""
    inner = body.get("error", body) if isinstance(body, dict) else body
    return inner.get("message") or inner if isinstance(inner, dict) else inner


def _clean(text: object, key: str) -> str:
    """Servers echo keys in their errors, and PostgreSQL stores neither NUL nor half a character."""
    cleaned = str(text).replace("\0", "").encode(errors="replace").decode()
    return cleaned.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else cleaned
