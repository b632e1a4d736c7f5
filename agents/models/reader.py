"""A model as a second reader of stance, for the posts that the built-in one is unsure of."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import ceil
from typing import Any, Literal

from pydantic import create_model

from swarmdesk.agents.models import recording
from swarmdesk.agents.models.errors import NoAnswer
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.recording import Reply
from swarmdesk.agents.models.replies import Shape, shortened
from swarmdesk.agents.models.settings import Model
from swarmdesk.core.streams import fingerprint
from swarmdesk.feeds.posts import Mention
from swarmdesk.market.markets import Market

BATCH = 10  # posts in one request
SURE = 0.5  # a stance of the built-in reader that stands without a second reading
STANCES = {"more": 0.6, "less": -0.6, "neither": 0.0}
REPLY = (
    'Reply with one JSON object, with a key for each key of "posts". Its value is "more", "less" '
    'or "neither".'
)


def is_unsure(stance: float, odds: float | None) -> bool:
    return odds is None and abs(stance) < SURE


def reread(
    gateway: Gateway, mentions: Sequence[Mention], markets: Mapping[str, Market]
) -> list[Mention]:
    """As they were, without a reader. Our own templated posts are never sent."""
    if not mentions or "reader" not in gateway.settings.cast():
        return list(mentions)

    def doubtful(mention: Mention) -> bool:
        return mention.post.origin == "recorded" and is_unsure(mention.stance, mention.odds)

    texts = defaultdict(list)
    for mention in filter(doubtful, mentions):
        texts[mention.market_id].append(mention.post.text)
    found = gateway.map(lambda each: _read(gateway, markets[each], texts[each]), list(texts))
    stances = dict(zip(texts, found, strict=True))
    unread = (len(set(texts[each]) - stances[each].keys()) for each in texts)
    gateway.unanswered += sum(ceil(count / BATCH) for count in unread)
    return [
        replace(each, stance=stances[each.market_id].get(each.post.text, each.stance))
        if doubtful(each)
        else each
        for each in mentions
    ]


def _read(gateway: Gateway, market: Market, texts: Sequence[str]) -> dict[str, float]:
    """By text, but for those whose turn failed. A reading is kept with the run, for its replays,
    and with the model, for every later run."""
    model = gateway.settings.cast()["reader"]
    instructions = f"{gateway.settings.instructions(model, 'reader', 'reading')}\n{REPLY}"
    name, shared = model.name or "", f"readings-{fingerprint(model.provider, model.url or '')}"
    asked = [name, model.temperature, instructions, market.question, market.description]
    keys = {text: hashlib.sha256(json.dumps([*asked, text]).encode()).hexdigest() for text in texts}
    known = {text: recording.find(gateway.tape, key) for text, key in keys.items()}
    if missing := [text for text in keys if not known[text]]:
        gateway.check_may_ask()
        known |= (cached := {text: recording.find(shared, keys[text]) for text in missing})
        found = {keys[text]: reply for text, reply in cached.items() if reply}
        recording.keep_parts([gateway.tape], name, found)

    def read_batch(batch: Sequence[str]) -> None:
        tapes = [gateway.tape, shared]
        try:
            replies = [Reply(label) for label in _ask(gateway, model, instructions, market, batch)]
        except NoAnswer as failure:
            replies, tapes = [Reply(error=str(failure))] * len(batch), [gateway.tape]
        known.update(zip(batch, replies, strict=True))
        recording.keep_parts(
            tapes, name, dict(zip(map(keys.__getitem__, batch), replies, strict=True))
        )

    new = [text for text in keys if not known[text]]
    gateway.map(read_batch, [new[first : first + BATCH] for first in range(0, len(new), BATCH)])
    stances = {text: STANCES[reply.text] for text, reply in known.items() if reply and reply.text}
    gateway.answered |= bool(stances)
    return stances


def _ask(
    gateway: Gateway, model: Model, instructions: str, market: Market, texts: Sequence[str]
) -> list[str]:
    shape, room = _labels(len(texts)), model.brief_tokens // BATCH
    posts = dict(zip(shape.model_fields, (shortened(text, room) for text in texts), strict=True))
    rules = {"rules": market.description} if market.description else {}
    data = {"question": market.question, **rules, "posts": posts}
    return list(gateway.ask(model, instructions, data, shape).model_dump().values())


@cache
def _labels(count: int) -> type[Shape]:
    label = Literal["more", "less", "neither"]
    fields: dict[str, Any] = {f"post{number + 1}": (label, ...) for number in range(count)}
    return create_model("Labels", __base__=Shape, **fields)
