"""The desk's view on one market, now. It stores nothing."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.agents.desk.desk import Desk
from swarmdesk.agents.desk.learning.reflection import JournalRef
from swarmdesk.agents.desk.research.analysts import POSTS_CITED, words_of
from swarmdesk.agents.desk.research.dossier import RECENT
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.agents.models.gateway import Gateway, passing_gateway
from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, Time, iso
from swarmdesk.engine.analysis.model_use import check_models
from swarmdesk.engine.analysis.reasoning import Reasoning, cited_lessons, reasoning_of
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.engine.config.layers import combine, user_layers
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.lessons.bearing import lessons_behind
from swarmdesk.engine.lessons.inheritance import inherit, pin_journal
from swarmdesk.engine.lessons.views import LessonView
from swarmdesk.engine.packs.saved.posts import read_saved_posts
from swarmdesk.engine.tools import question as asked
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import micros
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.memory import journals
from swarmdesk.memory.priors import Priors
from swarmdesk.memory.recall import Recall


class Unused(BaseModel, frozen=True):
    number: int  # from 1: the pasted posts, and then the file's
    text: str
    reason: str


class Answer(Reasoning, frozen=True):
    """The desk's view on one market."""

    bankroll: float
    turns: list[Turn]  # of both debates
    lessons: list[LessonView]  # the rules and notes that bore on it, and then the nearest cases
    unused: list[Unused]


def ask(
    question: str | None = None,
    price: float | None = None,
    *,
    posts: Sequence[str] | str = (),
    posts_file: str | Path | None = None,
    closes: str | datetime | None = None,
    journal: str | None = None,
    market: str | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
) -> Answer:
    """The desk's forecast and stake for a question at a price, or for a Polymarket slug.

    It reads the journal, if one is named, and writes nothing to it.
    """
    settings, now = combine(user_layers(configs, overrides, None, None)), int(time.time())
    check_models(settings)
    if market and not question and price is None:
        listed, quotes = asked.live(market, now)
    elif not market and question is not None and price is not None:
        listed, quotes = asked.stated(question, price, now)
    else:
        raise InputError("Give either a question and its --price, or a --market alone.")
    if (closes_at := optional_time(closes, "--closes")) is not None:
        if closes_at + DAY <= now:  # a bare date is its midnight
            raise InputError(f"--closes is {iso(closes_at)}, which has passed.")
        listed = replace(listed, closes_at=closes_at)
    texts = [posts] if isinstance(posts, str) else posts
    if (columns or timezone) and not posts_file:
        raise InputError("--column and --timezone describe a file of --posts, and there is none.")
    saved = read_saved_posts(Path(posts_file), columns, timezone) if posts_file else []
    given = asked.gather_posts(texts, saved, listed, now)
    read = asked.read(given, listed, settings.feeds.min_similarity, now)
    recall, pin = _recall(journal or settings.memory.journal, settings, now, bool(posts_file))
    with passing_gateway(settings.llm, settings.spending) as gateway:
        read = asked.reread(read, listed, gateway, now)
        meeting = _meet(listed, quotes, read, recall, settings, gateway, now)
    if gateway.failure and not isinstance(meeting, Failure):
        raise InputError(gateway.failure)
    cases = cited_lessons([meeting], pin)
    return Answer(
        **(fields := reasoning_of(meeting, cases)),
        bankroll=settings.desk.bankroll,
        turns=[*fields["debate"], *fields["risk_debate"]],
        lessons=lessons_behind(meeting, recall, cases),
        unused=[
            Unused(number=number, text=each.mention.post.text, reason=reason)
            for number, each in enumerate(read, 1)
            if (reason := _why_unused(each, meeting))
        ],
    )


def _recall(name: str | None, settings: Settings, now: Time, authors: bool) -> tuple[Recall, int]:
    recall = Recall(0, settings.memory, asked.MARKET_ID, Priors(dict(settings.desk.weights), False))
    if name is None:
        return recall, 0
    if (world := journals.journal_world(name)) is None:
        raise InputError(f"There is no journal {name!r}. `swarmdesk lessons list` shows them.")
    if world == "simulated":
        raise InputError(
            f"The journal {name!r} holds lessons of simulated worlds, which must not steer a real "
            "market. Name one that a backtest or a live schedule wrote."
        )
    pin = pin_journal(name)
    if authors:  # names belong to a world, and those of the newest are the likeliest to be met
        for newest in journals.list_lessons(journals.LessonFilter(journal=name, kind="case"), 1):
            recall.world_id = newest.world_id
    inherit(recall, name, pin, simulated=False, start=now, last=now)
    recall.advance(now)
    return recall, pin.length


def _meet(
    market: Market,
    quotes: Sequence[Quote],
    read: Sequence[asked.Read],
    recall: Recall,
    settings: Settings,
    gateway: Gateway,
    now: Time,
) -> Decision | Failure:
    venue, bankroll = ReplayVenue(Ledger(), settings.venue, now), micros(settings.desk.bankroll)
    venue.ledger.issue(DESK, bankroll)
    venue.list_market(market, quotes[-1])
    nowhere = JournalRef("", "", "live", recall.world_id, control=False)
    account = Account(bankroll, bankroll)
    desk = Desk(settings.desk, settings.debate, account, recall, nowhere, gateway)
    desk.open_file(market, quotes[0])
    mentions = [each.mention for each in read if each.relevant and not each.repeats]
    mentions = [each for each in mentions if each.post.known_at <= now]
    desk.observe([*quotes[1:], *sorted(mentions, key=lambda each: each.post.known_at)])
    (forecast,) = desk.forecast({market.market_id: "your question"}, venue, now)
    return desk.decide(forecast, venue, warm_up=False, number=1)


def _why_unused(read: asked.Read, meeting: Decision | Failure) -> str:
    """Empty for a post that played a part."""
    brief, post = meeting.brief, read.mention.post
    if not post.text.strip():
        return "it is empty"
    if read.repeats:
        return f"it repeats post {read.repeats}"
    said = post.author, words_of(post, brief.question)
    if any((each.author, each.words) == said for each in brief.evidence):
        return ""
    forecasts = (each for each in meeting.turns if each.probability is not None)
    if read.shown_to_models(brief.now) and any(each.model for each in forecasts):
        return ""
    if post.known_at > brief.now:
        return f"it is dated in the future, {iso(post.known_at)}"
    if not read.relevant or not (read.on_topic or read.mention.has_view):
        return "it is not about this question"
    if post.known_at < brief.now - RECENT:
        return f"it is over {RECENT // DAY} days old, so the price should hold it"
    if not read.mention.has_view:
        return "no view for or against could be read in it; a model seat may find one"
    if read.mention.odds == brief.price:
        return "it states the odds that the price has already"
    mood = f"the mood on {post.platform.title()}"
    if any(each.label == mood for each in brief.evidence):
        return ""
    return f"the {POSTS_CITED} strongest posts are heard, and it is not among them"
