"""A figure to draw on, and its SVG made fit for a page.

The page forbids inline styles and has two themes. So a chart draws in stand-in colours, which
become classes, and the style sheet gives those their colours and scales the text to the screen.
"""

import io
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec
from xml.etree import ElementTree

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from swarmdesk.engine.analysis.scoring import Floats
from swarmdesk.report.experiment_plot import CLEAR, UNCLEAR
from swarmdesk.report.wording import legible

Arguments = ParamSpec("Arguments")

WIDTH = 640  # of every chart, in its own units: the style sheet scales text by it
COLOURS = ("ink", "faint", "line", "paper", "desk", "crowd", "gain", "loss")
INK, FAINT, LINE, PAPER, DESK, CROWD, GAIN, LOSS = _STAND_INS = [
    f"#0a0b{place:02x}" for place in range(len(COLOURS))
]
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "swarmdesk",
    "text.parse_math": False,
    "text.color": FAINT,
    "font.size": 12,
    "axes.edgecolor": LINE,
    "axes.labelcolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "axes.xmargin": 0.02,
    "xtick.color": LINE,
    "xtick.labelcolor": FAINT,
    "xtick.major.pad": 9,
    "ytick.left": False,
    "ytick.labelleft": False,
    "lines.linewidth": 1.8,
    "lines.solid_capstyle": "round",
}
_NAMES = dict(zip(_STAND_INS, COLOURS, strict=True)) | {CLEAR: "desk", UNCLEAR: "faint"}
CALENDAR = ("0001-01-01", "9999-12-31T23:59:59")
_DRAWING = threading.Lock()  # matplotlib's settings are global


def chart(
    height: int, label: str
) -> Callable[[Callable[Concatenate[Figure, Arguments], None]], Callable[Arguments, Markup]]:
    """Turns a function that draws on a figure into one that returns the SVG."""

    def decorate(
        draw: Callable[Concatenate[Figure, Arguments], None],
    ) -> Callable[Arguments, Markup]:
        @wraps(draw)
        def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
            with _DRAWING, matplotlib.rc_context(STYLE), warnings.catch_warnings():
                # The browser sets the text, in its own fonts.
                warnings.filterwarnings(
                    "ignore", r"Glyph \d+ |Matplotlib currently does not support"
                )
                figure, svg = Figure((WIDTH / 72, height / 72), dpi=72), io.StringIO()
                draw(figure, *args, **kwargs)
                blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
                figure.savefig(svg, format="svg", transparent=True, metadata=blank)
            return _for_a_page(svg.getvalue(), label)

        return drawn

    return decorate


def days(times: Sequence[str]) -> Floats:
    """ISO times, as matplotlib counts them."""
    moments = np.array([time.removesuffix("Z") for time in times], "datetime64[s]")
    return np.asarray(date2num(moments), np.float64)  # type: ignore[no-untyped-call]


def time_axis(axes: Axes) -> None:
    axes.set_xlim(*np.clip(axes.get_xlim(), *days(CALENDAR)))  # a margin may run off its ends
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    formats = ["%Y", "%b", "%b %d", "%H:%M", "%H:%M", "%H:%M"]
    zeros = ["%Y", "%Y", "%b %d", "%b %d", "%H:%M", "%H:%M"]
    axes.xaxis.set_label_coords(0, 0)  # or it lays out every tick twice, to place no label
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(
        ConciseDateFormatter(locator, None, formats, None, zeros, show_offset=False)  # type: ignore[no-untyped-call]
    )


def value_axis(
    axes: Axes, words: Callable[[float], str], levels: Sequence[float] = (), most: int = 4
) -> None:
    """Labels sit on their gridlines, where they have room to grow on a small screen."""
    low, high = axes.get_ylim()
    ticks = levels or MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    shown = [level for level in ticks if low <= level <= high]
    across = axes.get_yaxis_transform()
    left = -axes.get_position().x0 / axes.get_position().width
    axes.yaxis.set_visible(False)
    axes.hlines(shown, left, 1, LINE, lw=0.8, transform=across, clip_on=False, zorder=0)
    for level in shown:
        axes.annotate(
            words(level), (left, level), (0, 4), across, "offset points", annotation_clip=False
        )
    axes.set_ylim(low, high)


def _for_a_page(svg: str, label: str) -> Markup:
    root = ElementTree.fromstring(legible(svg))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = _plain_attributes(element.tag, element.attrib)
        if path := element.get("d"):
            element.set("d", " ".join(path.split()))
        element.text = element.text if element.tag == "text" else None
        element.tail = None
    for definitions in root.findall("defs[style]"):
        root.remove(definitions)
    for link in list(root.iter("a")):
        _make_scalable(link)
    root.attrib = {"class": "plot", "viewBox": root.attrib["viewBox"]}
    root.attrib |= {"role": "img", "aria-label": label}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _make_scalable(link: ElementTree.Element) -> None:
    """A phone enlarges a linked mark, which must stay in its place: `x` and `y` would grow too."""
    for mark in (*link.findall("path"), *link.iter("use")):
        attributes = mark.attrib | {"class": f"mark {mark.get('class', '')}".strip()}
        x, y = attributes.pop("x", 0), attributes.pop("y", 0)
        ElementTree.SubElement(mark, mark.tag, attributes)
        mark.tag, mark.attrib = "g", {"transform": f"translate({x} {y})"}


def _plain_attributes(tag: str, given: Mapping[str, str]) -> dict[str, str]:
    attributes = {name.rpartition("}")[2]: value for name, value in given.items()}
    classes = []
    for declaration in filter(None, attributes.pop("style", "").split(";")):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if value in _NAMES:
            classes.append(f"{name}-{_NAMES[value]}")
        elif not name.startswith("font"):
            attributes[name] = value
    if classes:
        attributes["class"] = " ".join(classes)
    if tag in ("g", "image"):
        attributes.pop("id", None)
    if tag == "a":  # a table beside the chart has the same links, for the keyboard
        attributes = {"href": attributes["href"], "tabindex": "-1"}
    return attributes
