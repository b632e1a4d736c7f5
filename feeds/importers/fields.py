"""Times and texts as the platforms write them."""

import math
import re

from swarmdesk.core.cells import parse_time
from swarmdesk.core.times import Time

_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}
_ESCAPE = re.compile("|".join(_ESCAPES))


def time_of(value: object, name: str) -> Time:
    if isinstance(value, int | float) and 10**8 <= value < 10**11:  # nearly all, and much faster
        return math.ceil(value)
    return parse_time(str(value), name)


def unescaped(text: str) -> str:
    """Only what the platforms escape: `html.unescape` would also turn `?a=1&copy=2` into ©."""
    return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text.replace("\0", ""))
