"""The `llm` and `spending` settings."""

import re
from datetime import date
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from swarmdesk.agents.models import templates
from swarmdesk.agents.models.roles import GROUPS, Role, RoutedRole
from swarmdesk.core.settings import Section

BLIND = " without the price"


class Model(Section):
    name: str | None = Field(
        None, max_length=200, description="The model, as its server names it; unset: none is used"
    )
    provider: Literal["openai", "anthropic"] = Field(
        "openai", description="`openai` is any OpenAI-compatible server"
    )
    url: str | None = Field(
        None, description="Such as http://127.0.0.1:8080/v1; unset: the provider's own service"
    )
    key_env: str | None = Field(None, description="The environment variable that holds the key")
    roles: list[Role] = Field([], description="The seats that it takes")
    routed_roles: list[RoutedRole] = Field([], description="Those in a second debate only")
    cutoff: date | None = Field(None, description="The last day that it may know about")
    input_price: float | None = Field(None, ge=0, description="Dollars per million tokens read")
    output_price: float | None = Field(None, ge=0, description="Dollars per million written")
    max_tokens: int = Field(8_192, ge=16, le=200_000, description="In one reply, thinking included")
    brief_tokens: int = Field(
        6_000,
        ge=500,
        le=1_000_000,
        description="For a seat's posts, evidence and lessons, at 2 bytes a token",
    )
    hide_price: bool = Field(False, description="Its forecasting seats are shown no price")
    temperature: float | None = Field(
        None, ge=0, le=2, description="Unset: 0 at an OpenAI-compatible `url`, else the provider's"
    )
    structured: bool = Field(True, description="Have the server hold replies to the JSON schema")
    reasks: int = Field(2, ge=0, le=10, description="Further tries after a reply that is not valid")
    retries: int = Field(3, ge=0, le=10, description="Further tries after a 429, 5xx or time-out")
    timeout: float = Field(120, gt=0, le=3_600, description="Seconds to wait for one reply")
    ask_without_evidence: bool = Field(
        False, description="Ask it for its own view even where the brief is empty"
    )

    @property
    def speaker(self) -> str:
        """Its name in a debate. What it says without the price earns a record of its own."""
        return f"{self.name}{BLIND * self.hide_price}"

    @model_validator(mode="before")
    @classmethod
    def _is_given_no_key(cls, given: object) -> object:
        if isinstance(given, dict) and {"key", "api_key"} & set(given):
            raise ValueError("a key goes in an environment variable, which key_env names")
        return given

    @model_validator(mode="after")
    def _holds_no_key(self) -> Self:
        """Settings are stored and printed. Checked here, a wrong value is not echoed."""
        if self.key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,79}", self.key_env):
            raise ValueError("key_env is the name of an environment variable, never the key itself")
        if self.url is not None:
            parts = urlsplit(self.url)
            if not (re.fullmatch(r"https?://\S+", self.url) and parts.hostname) or parts.port == 0:
                raise ValueError("url must look like http://127.0.0.1:8080/v1")
            if "@" in parts.netloc or parts.query:
                raise ValueError("url may hold no password or query: name the key by key_env")
        if not self.name and (self.url or self.roles or self.routed_roles):
            raise ValueError("a model needs its name, as its server knows it")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or the other would be free")
        return self


class LlmSettings(Model):
    """The first model, and any others."""

    others: list[Model] = Field(
        [], max_length=50, description="More models; a role goes to the last that names it"
    )
    replay: str | None = Field(
        None, description="Answer from this run's recorded replies, and call no server"
    )
    prompt: str | None = Field(
        None, description="A Jinja file of instructions; `swarmdesk prompt` prints the built-in one"
    )

    @field_validator("prompt")
    @classmethod
    def _holds_its_text(cls, prompt: str | None) -> str | None:
        """So a run keeps its template, whatever becomes of the file."""
        return templates.loaded(prompt) if prompt else None

    @model_validator(mode="after")
    def _names_tell_servers_apart(self) -> Self:
        """Replies are recorded by name, so one would be given the other's."""
        urls: dict[str, str | None] = {}
        models: list[Model] = [self, *self.others]
        for model in models:
            if model.name and urls.setdefault(model.name, model.url) != model.url:
                raise ValueError(f"two servers' models are named {model.name!r}: rename one")
        return self

    def cast(self, routed: bool = False) -> dict[str, Model]:
        """By role. A first model that is given no role takes the whole debate."""
        models = [self, *self.others]
        named: list[tuple[str, Model]] = [(role, each) for each in models for role in each.roles]
        if self.name and not self.roles and not self.routed_roles:
            named.insert(0, ("debate", self))
        if routed:
            named += [(role, each) for each in models for role in each.routed_roles]
        return {role: each for name, each in named for role in GROUPS.get(name, (name,))}

    def instructions(self, model: Model, role: str, task: str) -> str:
        hidden = model.hide_price and task != "stake"  # a stake cannot be sized without it
        return templates.render(self.prompt, model.name or "", role, task, hidden)

    @property
    def seated(self) -> list[Model]:
        models = [*self.cast().values(), *self.cast(routed=True).values()]
        return list({id(model): model for model in models}.values())


class SpendingSettings(Section):
    """Caps for a whole run, over all its models. Each is checked before every call."""

    calls: int = Field(10_000, ge=0, description="Requests, with re-asks and retries")
    tokens: int = Field(20_000_000, ge=0, description="Read and written")
    dollars: float = Field(10, ge=0, description="At each model's prices")
    concurrency: int = Field(4, ge=1, le=64, description="Requests under way at once")
    errors: int = Field(
        20, ge=1, description="Requests in a row that may end in an error before the run stops"
    )
