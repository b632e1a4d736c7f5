"""Asking a crowd agent why it believes what it does."""

import re
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from swarmdesk.agents.crowd.census import AgentView
from swarmdesk.agents.crowd.voices import in_words, views_of
from swarmdesk.agents.models.errors import NoAnswer
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.replies import Shape, Words
from swarmdesk.agents.models.settings import LlmSettings, Model, SpendingSettings
from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import cents, percent
from swarmdesk.core.progress import Progress
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.config.layers import Layer, combine, own_layer, user_layers
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.runs.replaying import played_again
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.feeds.posts import AGENT_PREFIX, Post
from swarmdesk.feeds.wording import ruling
from swarmdesk.market.money import units

MOVES_TOLD, POSTS_TOLD = 3, 2
LEAST_MOVE = 0.005
MAX_QUESTION = 2_000
TEMPERAMENTS = {
    "informed": "I hear news before it is published, and go by that.",
    "follower": "I go by what I read, and most by what others have liked.",
    "contrarian": "I distrust whatever is popular.",
    "momentum": "I trade with the last move of the price.",
    "influencer": "I post often, and many follow me.",
    "bot": "I repeat my line, and nothing that I read moves me.",
}
INSTRUCTIONS = (
    "You are one person in a crowd that follows prediction markets, and are being interviewed. "
    'Answer "interviewer_asks" in the first person, from your record alone. If the record does '
    'not say, say so. Reply with one JSON object, with the key "text": your answer.'
)


class Move(BaseModel, frozen=True):
    time: str
    before: float
    after: float
    price: float
    posts: list[str]  # on the market then. The record does not say which of them it read


class Interview(BaseModel, frozen=True):
    """An agent's answer, and the record behind it."""

    run_id: str
    agent: int
    name: str
    type: str
    question: str
    answer: str
    model: str | None  # None: the answer is the record itself
    failure: str  # why the model gave no answer, if it was asked in vain
    market_id: str
    market: str
    time: str  # the last at which it followed that market
    price: float
    belief: float
    confidence: float
    shares: int
    moves: list[Move]  # its largest changes of mind
    record: str  # all of that in words
    other_markets: list[str]


class _Answer(Shape):
    text: Words


def interview(
    run: str,
    agent: int | str,
    question: str,
    *,
    market: str | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Interview:
    """Ask a crowd agent why it believes what it does.

    The agent answers about the market that the question names, or else the one on which it is
    furthest from the price. The run's model for voices speaks for it, or one that is given here.
    """
    if len(question) > MAX_QUESTION:
        raise InputError(f"A question may have {MAX_QUESTION:,} characters at most.")
    row = reader.find_run(run)
    reader.check_whole(row)
    if row.ticks and not (row.agent_rounds or reader.count(tables.ActivityRow, row)):
        raise InputError(
            f"Run {row.run_id} has no crowd to interview: its strategy does not use the desk."
        )
    history = History(row)
    model, spending = _speaker(history.settings, user_layers(configs, overrides, None, None))
    name, views = _views(row, str(agent), progress)
    by_market = defaultdict(list)
    for view in views:
        by_market[view.market_id].append(view)
    if not by_market:
        raise InputError(f"{name} followed no market in run {row.run_id}.")
    market_id = market or _meant(question, by_market, history)
    if market_id not in by_market:
        raise InputError(f"{name} did not follow {market_id!r}, only {', '.join(by_market)}.")

    path, last = by_market[market_id], by_market[market_id][-1]
    moves = _moves(path, history)
    record = _tell(path, moves, history)
    answer, speaker, failure = record, None, ""
    if model:
        gateway = Gateway(f"{row.run_id}-{secrets.token_hex(4)}", LlmSettings(), spending)
        data = {"interviewer_asks": question, "your_record": record}
        try:
            gateway.check([model])
            answer, speaker = gateway.ask(model, INSTRUCTIONS, data, _Answer).text, model.name
        except (NoAnswer, InputError) as error:
            failure = str(error)
    return Interview(
        run_id=row.run_id,
        agent=last.agent,
        name=name,
        type=last.type,
        question=question,
        answer=answer,
        model=speaker,
        failure=failure,
        market_id=market_id,
        market=history.markets[market_id].question,
        time=iso(last.time),
        price=_price(last, history),
        belief=last.belief,
        confidence=last.confidence,
        shares=last.shares,
        moves=moves,
        record=record,
        other_markets=[each for each in by_market if each != market_id],
    )


def _speaker(stored: Settings, given: Sequence[Layer]) -> tuple[Model | None, SpendingSettings]:
    keys = {key for layer in given for key in layer.values}
    # Another server must not be sent the key of the run's own.
    own = own_layer(stored, {"llm"} if {"llm.name", "llm.url"} <= keys else None)
    settings = combine([own, *given])
    llm = settings.llm
    if "llm.name" in keys and llm.name:
        return llm, settings.spending
    return None if llm.replay else llm.cast().get("voices"), settings.spending


def _views(row: RunRow, agent: str, progress: Progress | None) -> tuple[str, list[AgentView]]:
    """The record keeps a sample of the crowd. For anyone else, the run is played again."""
    size, digits = row.settings["crowd"]["agents"], agent.removeprefix(AGENT_PREFIX)
    unknown = InputError(f"Run {row.run_id} has agents 0 to {size - 1}, and none is {agent!r}.")
    number = int(digits) if re.fullmatch(r"[0-9]{1,12}", digits) else None
    if number is not None:
        if number >= size:
            raise unknown
        if kept := reader.items(AgentView, tables.AgentRow, row, agent=number):
            return f"{AGENT_PREFIX}{number}", kept
    name, views = agent, list[AgentView]()
    for run in played_again(row, progress):
        if (found := run.crowd.platforms.aliases.get(agent, number)) is None:
            raise unknown
        name = run.crowd.platforms.name_of(found)
        views += views_of(run.crowd, [found])
    return name, views


def _meant(question: str, by_market: Mapping[str, Sequence[AgentView]], history: History) -> str:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{4,}|\d+", text.casefold())) - {"will", "what", "that", "this"}

    def fit(market_id: str) -> tuple[bool, int, int, float]:
        last = by_market[market_id][-1]
        named = bool(re.search(rf"(?<![\w-]){re.escape(market_id)}(?![\w-])", question))
        shared = words(question) & words(history.markets[market_id].question)
        return named, len(shared), last.time, abs(last.belief - _price(last, history))

    return max(by_market, key=fit)


def _price(view: AgentView, history: History) -> float:
    quotes = history.quotes[view.market_id]
    return units(quotes[max(quotes.known_by(view.time) - 1, 0)].price)


def _moves(path: Sequence[AgentView], history: History) -> list[Move]:
    steps = [
        (old, new) for old, new in pairwise(path) if abs(new.belief - old.belief) >= LEAST_MOVE
    ]
    steps.sort(key=lambda step: -abs(step[1].belief - step[0].belief))
    posts = reader.items(Post, tables.PostRow, history.run, market_id=path[0].market_id)
    moves = []
    for old, new in sorted(steps[:MOVES_TOLD], key=lambda step: step[1].time):
        fresh = [post for post in posts if old.time < post.known_at <= new.time]
        # A price is posted at the end of its tick, after the crowd has read.
        fresh = [post for post in fresh if post.platform != "polymarket"]
        fresh.sort(key=lambda post: (post.platform != "news", -post.likes))
        quoted = f"“{history.markets[new.market_id].question}”"
        told = [
            f"{post.author} ({post.platform}): {post.text.replace(quoted, '').strip()[:280]}"
            for post in fresh[:POSTS_TOLD]
        ]
        price = _price(new, history)
        moves.append(
            Move(time=iso(new.time), before=old.belief, after=new.belief, price=price, posts=told)
        )
    return moves


def _tell(path: Sequence[AgentView], moves: Sequence[Move], history: History) -> str:
    first, last = path[0], path[-1]
    lines = [
        f"On “{history.markets[last.market_id].question}”, as of {iso(last.time)}: "
        f"{in_words(last)} The price is {cents(_price(last, history))}.",
        f"{TEMPERAMENTS.get(last.type, '')} I began at {percent(first.belief)}, with the price at "
        f"{cents(_price(first, history))}.".lstrip(),
    ]
    for move in moves:
        lines.append(
            f"At {move.time} I went from {percent(move.before)} to {percent(move.after)}, with "
            f"the price at {cents(move.price)}.{' In the feeds then:' * bool(move.posts)}"
        )
        lines += [f"  {post}" for post in move.posts]
    if not moves:
        lines.append("No single round has moved me much.")
    if end := history.resolutions.get(last.market_id):
        lines.append(f"It has since resolved {ruling(units(end.payout))}.")
    return "\n".join(lines)
