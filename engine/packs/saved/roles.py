"""The names that scrapers and exports give to each of our columns, and what its cells look like."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from swarmdesk.core import cells
from swarmdesk.core.columns import NOTHING
from swarmdesk.core.errors import InputError

# Words before a name that say whose it is, and words after it that say how it is written.
SUBJECTS = ("comment", "reply", "tweet", "status", "post", "submission", "article", "news", "trade")
WRAPPERS = ("data", "legacy", "public", "metrics", "clean", "cleaned", "raw", "original")
HUNDREDTHS = {"cents", "pct", "percent"}
UNITS = {"ms", "s", "sec", "seconds", "iso", "unix", "epoch", "str", "local", "fp", "ns"}
SIDES = "(buy|bought|sell|sold)([ _-]?(yes|no))?"
NOT_A_TRADE = r"(redeem|split|merge|\w*reward|\w*rebate|conver|deposit|withdraw|lost)\w*"


class Role(NamedTuple):
    names: str  # the likeliest first
    fits: Callable[[Sequence[str]], bool] = lambda values: True  # given its first filled cells
    like: str = ""  # a pattern for other names, which is tried last


class Name(NamedTuple):
    words: tuple[str, ...]
    subject: str
    keys: tuple[str, ...]  # whole, without its units, and then also without its subject


@lru_cache(maxsize=4_096)
def parsed(name: str) -> Name:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200].replace("%", " pct"))
    words = rest = tuple(re.findall(r"[^\W_]+", spaced.casefold()))
    while len(rest) > 1 and (rest[-1] in UNITS | HUNDREDTHS or cells.is_zone(rest[-1])):
        rest = rest[:-1]
    bare, subject = rest, ""
    while len(bare) > 1 and bare[0] in (*SUBJECTS, *WRAPPERS):
        subject, bare = bare[0] if bare[0] in SUBJECTS else subject, bare[1:]
    return Name(words, subject, ("".join(words), "".join(rest), "".join(bare)))


def place_of(name: str, role: Role) -> tuple[int, int] | None:
    """How likely a column of this name is to have the role: the lower, the likelier."""
    found, names = parsed(name), role.names.replace("_", "").split()
    places = [(names.index(key), form) for form, key in enumerate(found.keys) if key in names]
    if not places and role.like and re.search(role.like, " ".join(found.words)):
        return len(names), 0
    return min(places, default=None)


def known_names(header: Sequence[str]) -> int:
    """By which a header is told from the titles above it and the rows below."""
    return sum(not _KNOWN.isdisjoint(parsed(name).keys) for name in set(header[:1_000]))


def filled(values: Sequence[str]) -> list[str]:
    return [each for each in values if each.casefold() not in NOTHING]


def numbers_in(values: Sequence[str]) -> list[Decimal]:
    found = []
    for value in values:
        with suppress(InputError):
            found.append(min(cells.number_readings(value).values()))
    return found


def _mostly(pattern: str) -> Callable[[Sequence[str]], bool]:
    return lambda values: (
        2 * sum(bool(re.match(pattern, each, re.IGNORECASE)) for each in values) >= len(values)
    )


def _are(pattern: str) -> Callable[[Sequence[str]], bool]:
    """For a name as common as `type`, which an empty column does not earn."""
    return lambda values: bool(values) and _mostly(pattern)(values)


def _priced(values: Sequence[str]) -> bool:
    return 2 * sum(0 <= each <= 100 for each in numbers_in(values)) > len(values)


def _counted(values: Sequence[str]) -> bool:
    """A score of 0.9 is a sentiment's."""
    whole = sum(not 0 < abs(each) < 1 for each in numbers_in([e.rstrip("kKmM") for e in values]))
    return 2 * whole >= len(values)


def _timed(values: Sequence[str]) -> bool:
    return all(
        re.search(r"\d{4}|\d[-/.]\d+[-/.]\d|\d-[A-Za-z]", e) and e[:2] != "0." for e in values[:5]
    )


_WORDS = _mostly(r"(?!(https?://\S+|true|false|\[\]|[-\d.,: ]+[km]?)$)")
_NOT_OURS = (
    "user|author|account|join|profile|quoted|retweet|parent|update|modif|edit|retriev|scrap|crawl|"
    "fetch|download|collect|export|extract|ingest|insert|access|zone|end|close|start|flair|url"
)

TEXT = Role(
    "text full_text body selftext content raw_content rendered_content tweet tweets message "
    "comment reply text_original text_display embedded_text post texts comments posts sentence",
    _WORDS,
    rf"^(?!.*({_NOT_OURS}|alt|html|type|length)).*\b(text|body|content)\b",
)
TITLE = Role(
    "headline headlines headline_text title titles heading news story", _WORDS, r"\bheadline"
)
SUMMARY = Role("summary snippet abstract description caption", _WORDS)
SELFTEXT = Role("selftext")
UNCUT = Role(
    "note_tweet_text note_post_text extended_tweet_full_text full_text",
    _WORDS,
    r"^note (tweet|post) .*text$",
)
POSTED = Role(
    "time created_at created_utc created created_time created_date creation_date date_created "
    "published_at posted_at published publish_date published_date publication_date pub_date "
    "date_published date_posted posted timestamp datetime date epoch unix unixtime utc ts seendate",
    like=rf"^(?!.*({_NOT_OURS})).*\b(date|time|datetime|timestamp|created|published|posted)\b",
)
EDITED = Role("edited_at edited edited_on edit_date edited_time")
ZONE = Role("timezone tz utc_offset", _are(r"[+-]?\d\d?:?[034][05]$|[a-z]{2,4}($|[+-])|[a-z]+/"))
_AUTHORS = (
    "author username screen_name handle user_screen_name author_username author_screen_name "
    "user_username author_handle user_handle author_name user poster redditor account "
    "from_user posted_by submitter by nickname display_name author_display_name "
    "author_id user_id user_address uid publisher outlet publication source_name"
)
AUTHOR = Role(_AUTHORS)
AUTHOR_OR_SOURCE = Role(f"{_AUTHORS} source domain")  # a tweet's source is the app that sent it
COMMUNITY = Role(
    "community subreddit community_name subreddit_name subreddit_name_prefixed channel forum"
)
LIKES = Role(
    "likes like_count likes_count num_likes nlikes number_of_likes favorite_count favourite_count "
    "favorites favourites score ups upvotes reaction_count",
    _counted,
)
PLATFORM = Role("platform network site source", _are(r"(twitter|x|reddit|news|polymarket)$"))
OUR_MARKET = Role("market_id")

MARKET = Role(
    "market_id condition_id market_ticker ticker contract_id market condition market_slug slug"
)
LISTED = Role("market_id id ticker market_ticker condition_id contract_id market market_slug slug")
QUESTION = Role(
    "question market_question market_title market_name contract_name question_text title", _WORDS
)
SUBTITLE = Role("yes_sub_title group_item_title subtitle", _WORDS)
SLUG = Role("market_slug slug market")
EVENT = Role("event_id event_ticker event_slug")
DESCRIPTION = Role("description text_description rules rules_primary")
CLOSES = Role(
    "closes_at end_date market_end_date end_time close_time close_date closing_date ends_at "
    "expiration_time expiration_date expires_at deadline event_end_date",
    _timed,
    r"^(?!.*(period|uma|price|game)).*\b(ends?|closes?|closing|expir\w+)\b",
)
CLOSED = Role("closed_at closed_time")
RESOLVED = Role(
    "resolved_at resolution_time resolved_time resolution_date resolved_date resolve_time "
    "settled_at settled_time settlement_time settlement_ts uma_end_date"
)
OUTCOME = Role(
    "outcome winner winning_outcome resolved_outcome resolution result final_outcome "
    "resolved_to resolved_as outcome_resolved final_result market_result settlement_value answer",
    like=r"^(?!.*(index|id|price)).*\bwinn(er|ing)\b",
)
OUTCOMES = Role("outcomes")
PAYOUTS = Role("final_prices outcome_prices payouts")

QUOTED = Role(
    "time timestamp datetime t ts match_time block_time block_timestamp snapshot_time date "
    "unix_time unix_timestamp epoch unix price_time quote_time observed_at as_of snapshot_date "
    "day end_period_ts fetched_at recorded_at collected_at scraped_at"
)
TRADED = Role(f"{QUOTED.names} created_time created_at traded_at executed_at filled_at")
PRICE = Role(
    "price yes_price price_yes p mid mid_price midpoint close close_price price_close last_price "
    "last_trade_price probability prob yes_probability yes "
    "yes_price_dollars price_usd price_usdc price_per_share fill_price avg_price outcome_price "
    "close_share_price no_price price_no",
    _priced,
)
BID = Role("bid best_bid yes_bid bid_price yes_bid_close", _priced)
ASK = Role("ask best_ask yes_ask ask_price yes_ask_close", _priced)
VOLUME = Role("volume")
TOKEN = Role(
    "token outcome outcome_name outcome_label token_outcome token_name nonusdc_side "
    "candidate option",
    _WORDS,
)
TOKEN_INDEX = Role("outcome_index token_index")
TOKEN_ID = Role("token_id asset asset_id clob_token_id")
SHARES = Role("shares size token_amount quantity qty contracts count num_shares tokens")
DOLLARS = Role("dollars usdc_size usd_amount amount_usd usdc_amount size_usd size_usdc notional")
_SIDES = (
    "side taker_side taker_direction direction action type order_side buy_sell trade "
    "maker_side maker_direction"
)
SIDE = Role(
    _SIDES,
    lambda values: _are(f"{SIDES}$")([e for e in values if not re.match(NOT_A_TRADE, e.lower())]),
)
BOUGHT = Role(_SIDES, _are("(yes|no)$"))  # Kalshi names the token that the taker bought
WALLET = Role(
    "wallet proxy_wallet wallet_address taker taker_address trader address user user_address"
)
ACTIVITY = Role("type activity_type", _are(f"trade$|{NOT_A_TRADE}"))
TRANSACTION = Role("transaction transaction_hash tx_hash trade_id hash")

_KNOWN = {
    name
    for role in list(globals().values())
    if isinstance(role, Role)
    for name in role.names.replace("_", "").split()
}
