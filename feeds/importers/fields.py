"""Times and texts as the platforms write them."""

import html
import math
import re
from html.entities import html5

from swarmdesk.core.cells import parse_time
from swarmdesk.core.times import Time

_ESCAPE = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,8});")


def time_of(value: object, name: str) -> Time:
    if isinstance(value, int | float) and 10**8 <= value < 10**11:  # nearly all, and much faster
        return math.ceil(value)
    return parse_time(str(value), name)


def unescaped(text: str) -> str:
    """Only whole escapes: `html.unescape` would also turn `?a=1&copy=2` into ©."""

    def meant(escape: re.Match[str]) -> str:
        return html.unescape(escape[0]) if "#" in escape[0] else html5.get(escape[0][1:], escape[0])

    return _ESCAPE.sub(meant, text.replace("\0", ""))
