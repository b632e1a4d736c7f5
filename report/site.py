"""Templates, and how pages link to each other in the dashboard and in a report."""

import time
from collections.abc import Container
from functools import lru_cache
from importlib.resources import files
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from swarmdesk.core.odds import cents, percent
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis import telling
from swarmdesk.report import wording

FILTERS = (
    cents,
    percent,
    wording.money,
    wording.signed_money,
    wording.signed,
    wording.signed_percent,
    wording.between,
    wording.tone,
    wording.counted,
    wording.date,
    wording.moment,
    wording.source_name,
    wording.action,
    wording.outcome,
    wording.seat,
    wording.cue,
    wording.metric,
)


class Site:
    """The dashboard, or, given the paths of the pages that it holds, a report."""

    def __init__(self, held: Container[str] | None = None) -> None:
        self.held, self.offline = held, held is not None
        self._templates = Environment(
            loader=PackageLoader("swarmdesk.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            finalize=lambda value: wording.legible(value) if type(value) is str else value,
        )
        self._templates.filters |= {each.__name__: each for each in FILTERS}
        self._templates.filters |= {"number": "{:,.0f}".format, "share": "{:.1%}".format}
        self._templates.globals |= {"site": self, "path": path, "wording": wording}
        self._templates.globals |= {"telling": telling}

    def render(self, template: str, /, **context: object) -> Markup:
        now = iso(int(time.time()))
        return Markup(self._templates.get_template(f"{template}.html").render(context, now=now))

    def href(self, page: str, section: str = "") -> str | None:
        """None for a page that the report left out."""
        if self.held is None:
            return f"{page}#{section}" if section else page
        return f"#{self.anchor(page, section)}" if page in self.held else None

    def anchor(self, page: str, section: str) -> str:
        """The id of a section. In a report it names the page too, for the Back button."""
        if not self.offline:
            return section
        return f"{page}@{section}" if section else page


@lru_cache(maxsize=50_000)  # a report asks for each of its links many times
def path(*parts: object) -> str:
    return "".join(f"/{quote(str(part), safe='')}" for part in parts)


def asset(name: str) -> str:
    return files("swarmdesk.report").joinpath("static", name).read_text(encoding="utf-8")
