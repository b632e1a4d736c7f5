"""What the desk is asked about: a market, its prices so far, and the user's posts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from swarmdesk.agents.desk.research.analysts import words_of
from swarmdesk.agents.desk.research.dossier import RECENT, REMEMBERED
from swarmdesk.agents.models import reader
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.core.embeddings import embed
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time
from swarmdesk.engine.packs.reader import PLATFORMS
from swarmdesk.engine.packs.saved.posts import SavedPost
from swarmdesk.feeds.matching import UNRELATED, relevance
from swarmdesk.feeds.posts import Mention, Post
from swarmdesk.feeds.stance import read_stances
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import micros
from swarmdesk.memory.notes import checked

MARKET_ID = "asked"
MAX_POSTS = 20_000
SLUGS_SHOWN = 12


@dataclass(frozen=True)
class Read:
    mention: Mention
    on_topic: bool  # by its words
    relevant: bool
    repeats: int | None  # the number of an earlier post with the same words

    def shown_to_models(self, now: Time) -> bool:
        return self.relevant and now - REMEMBERED <= self.mention.post.known_at <= now


def stated(question: str, price: float, now: Time) -> tuple[Market, list[Quote]]:
    if not 0 < price < 1:
        hint = f": for {price:g}¢, give {price / 100:g}" if 1 < price < 100 else ""
        raise InputError(f"--price is that of YES, between 0 and 1, not {price:g}{hint}.")
    market = Market(MARKET_ID, checked(question, "The question"))
    return market, [Quote(MARKET_ID, now, micros(price))]


def live(slug: str, now: Time) -> tuple[Market, list[Quote]]:
    from swarmdesk.market.polymarket import books, catalogue, client, history

    with client.connect() as venue:
        if (found := catalogue.look_up(venue, slug)) is None:
            raise catalogue.not_found(slug)
        named = [each for each in found if each.name == catalogue.slug_of(slug)]
        found = [each for each in named or found if each.tradable]
        if not found:
            raise InputError(f"{slug!r} has no open market with two outcomes.")
        if len(found) > 1:
            names = ", ".join(each.name for each in found[:SLUGS_SHOWN])
            raise InputError(f"{slug!r} is an event of {len(found)} markets. Name one: {names}.")
        if not (quote := books.read_quote(venue, found[0], now)):
            raise InputError(f"{found[0].name} has no book that shows a price.")
        past = history.read_history(venue, found[0], history.WIDTHS["3h"], now).quotes
    market = replace(found[0].market, exclusive=False)  # its rivals are not read
    return market, [*(each for each in past if each.known_at < now), quote]


def gather_posts(
    texts: Sequence[str], saved: Sequence[SavedPost], market: Market, now: Time
) -> list[Post]:
    """What is pasted counts as fresh news on this market. A file's posts are matched by meaning."""
    posts = [
        Post(now, "news", f"post {number}", text, market_id=market.market_id)
        for number, text in enumerate(texts, 1)
    ]
    for number, row in enumerate(saved, len(posts) + 1):
        known_at = now if row.time is None else row.time
        author, mine = row.author or f"post {number}", row.market_id == market.market_id
        posts.append(
            Post(
                known_at,
                PLATFORMS.get(row.platform, "twitter"),
                author,
                row.text,
                row.community,
                row.likes or 0,
                market.market_id * mine,
            )
        )
    if len(posts) > MAX_POSTS:
        raise InputError(f"That is {len(posts):,} posts, over the limit of {MAX_POSTS:,}.")
    return posts


def read(posts: Sequence[Post], market: Market, min_similarity: float, now: Time) -> list[Read]:
    vectors = embed([market.question, *(post.text for post in posts)])
    readings = read_stances([(post.text, market.question) for post in posts])
    found: list[Read] = []
    firsts: dict[int, int] = {}
    for post, cosine, reading in zip(posts, vectors[1:] @ vectors[0], readings, strict=True):
        # The reader takes only odds that are of this question, however few words they share.
        given = bool(post.market_id) or (reading.odds is not None and cosine >= UNRELATED)
        fit = 1.0 if given else relevance(float(cosine))
        mention = Mention(post, market.market_id, fit, reading.stance, reading.odds)
        number, relevant = len(found) + 1, given or cosine >= min_similarity
        current = relevant and now - RECENT <= post.known_at <= now
        first = firsts.setdefault(words_of(post, market.question), number) if current else number
        repeats = None if first == number else first
        found.append(Read(mention, cosine >= UNRELATED, relevant, repeats))
    return found


def reread(found: Sequence[Read], market: Market, gateway: Gateway, now: Time) -> list[Read]:
    """By the model reader, if there is one."""
    asked = [each.mention for each in found if each.shown_to_models(now)]
    again = dict(zip(asked, reader.reread(gateway, asked, {market.market_id: market}), strict=True))
    return [replace(each, mention=again.get(each.mention, each.mention)) for each in found]
