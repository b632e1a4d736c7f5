from builders import T0

from swarmdesk.feeds.matching import Matcher
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market

MARKETS = [
    Market("truce", "Will Russia and Ukraine agree a ceasefire?"),
    Market("rates", "Will the Fed cut interest rates in June?"),
]


def matched(text, market_id=""):
    post = Post(T0, "news", "wire", text, market_id=market_id)
    return Matcher(0.4).mentions(MARKETS, [post], T0)


def test_a_post_is_matched_by_meaning_without_a_shared_word():
    (mention,) = matched("Moscow, Kyiv close to truce")
    assert mention.market_id == "truce"


def test_an_unrelated_post_is_matched_to_nothing():
    assert matched("My sourdough finally rose this morning") == []


def test_a_post_with_a_market_id_is_fully_relevant_whatever_its_words():
    (mention,) = matched("My sourdough is in the oven", "rates")
    assert (mention.market_id, mention.relevance) == ("rates", 1)


def test_of_markets_worded_alike_a_post_is_nearest_to_one():
    june, july = (Market(m, f"Will the Fed cut interest rates in {m}?") for m in ("June", "July"))
    post = Post(T0, "twitter", "ann", "No chance that the Fed cuts interest rates in June")
    matcher = Matcher(0.4)
    found = matcher.mentions([july, june], [post], T0)
    assert [(each.market_id, each.nearest) for each in found] == [("July", False), ("June", True)]
    matcher.close("June")
    (later,) = matcher.mentions([Market("May", "Will the Fed cut interest rates in May?")], [], T0)
    assert not later.nearest


def test_a_question_repeated_without_its_mark_is_no_claim():
    (mention,) = matched("Looks very unlikely to me: Will the Fed cut interest rates in June")
    assert mention.stance < 0
