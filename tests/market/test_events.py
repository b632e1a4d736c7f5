import pytest

from swarmdesk.market.events import with_event
from swarmdesk.market.markets import Market


def event(question):
    return with_event(Market("m", question)).event_id


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Will Anora win Best Picture at the Oscars?", "Will Us win Best Picture at the Oscars?"),
        ("Will Ann Lee win the 2030 mayoral election?", "Will Bo win the 2030 mayoral election?"),
        ("Ceasefire in Lorn by March 31, 2026?", "Ceasefire in Lorn by the end of June?"),
        ("Will Bitcoin reach $120,000 in May?", "Will Bitcoin dip to $90k in October?"),
        ("Will gold close at $2,700-2,800 in 2025?", "Will gold close at $3,000+ in 2025?"),
        ("Will 3 rate cuts happen in 2026?", "Will 6 rate cuts happen in 2026?"),
        ("Will Bo post 200-214 times June 6-13?", "Will Bo post 300 or more times June 6-13?"),
        ("Will Bo post 20–39 times May 30 - June 6?", "Will Bo post 40–59 times June 6 to 13?"),
        ("Will Lorn's high be between 71-72°F?", "Will Lorn's high be 73°F or higher?"),
        ("Will Acme have the best AI model?", "Will Zenith Labs have the best AI model?"),
    ],
)
def test_rivals_dates_and_thresholds_are_one_event(first, second):
    assert event(first) == event(second)
    assert event(first).startswith("wording:")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Will the Alder rocket launch on schedule?", "Will the Elm rocket launch on schedule?"),
        ("Will Elm City win the football derby?", "Will Iris City win the football derby?"),
        ("Will Elm Rovers win their Cup match?", "Will Iris Rovers win their Cup match?"),
        ("Will Elm win on March 3?", "Will Iris win on March 3?"),
        ("Will Bitcoin reach $100 in May?", "Will Solana reach $100 in May?"),
        ("Will Reds win the Ohio Senate race?", "Will Reds win the Texas Senate race?"),
        ("Will flight 7 land?", "Will flight 8 land?"),
        ("会下雨吗?", "会下雪吗?"),
        ("2025?", "2026?"),
    ],
)
def test_a_shared_template_is_not_an_event(first, second):
    assert event(first) != event(second)


def test_a_given_event_is_kept():
    assert with_event(Market("m", "Rain?", event_id="storm")).event_id == "storm"
