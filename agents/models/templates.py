"""The Jinja template of a model's instructions. No post ever reaches it: those stay quoted data."""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from swarmdesk.agents.models.roles import TASKS

if TYPE_CHECKING:
    from jinja2 import Template

MAX_BYTES = 100_000


@cache
def built_in() -> str:
    return Path(__file__).with_name("prompt.jinja").read_text(encoding="utf-8")


def loaded(given: str) -> str:
    """The text of a template that works for every task. One line is the name of its file, which a
    comment then gives, so that two runs' settings show which was which."""
    text, where = given, "the template"
    if "\n" not in given:
        path, where = Path(given).expanduser(), given
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(f"{where} is over the limit of {MAX_BYTES:,} bytes")
            text = f"{{# {path.name.replace('#', '')} #}}{path.read_text(encoding='utf-8-sig')}\n"
        except OSError as error:
            raise ValueError(f"cannot read {where}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise ValueError(f"{where} is not UTF-8 text") from error
    try:
        blank = not all(every_wording(text, ""))
    except Exception as error:  # a template's expressions can raise anything
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise ValueError(f"{where}{line}: {error}") from error
    if blank:
        raise ValueError(f"{where} has no words for one of the tasks {', '.join(TASKS)}")
    return text


def every_wording(template: str | None, model: str) -> Iterator[str]:
    for task, roles in TASKS.items():
        for role in roles:
            yield from (render(template, model, role, task, hidden) for hidden in (False, True))


@lru_cache(maxsize=1_024)
def render(template: str | None, model: str, role: str, task: str, hide_price: bool) -> str:
    compiled = _compiled(template or built_in())
    return compiled.render(model=model, role=role, task=task, hide_price=hide_price).strip()


@lru_cache(maxsize=16)
def _compiled(text: str) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment  # a settings file may come from a stranger

    return SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True).from_string(text)
