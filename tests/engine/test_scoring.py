import pytest

from swarmdesk.core.times import DAY
from swarmdesk.engine.analysis.scoring import Forecast, Result, scorable, score
from swarmdesk.market.markets import Market, Resolution


def test_errors_are_averaged_within_a_market_first():
    forecasts = [Forecast("a", 0.5, 0.8), Forecast("a", 0.5, 0.6), Forecast("b", 0.2, 0.2)]
    found = score(forecasts, {"a": Result("x", 1), "b": Result("y", 0)})
    assert (found.brier, found.market_brier) == pytest.approx((0.07, 0.145))
    assert found.skill == pytest.approx(1 - 0.07 / 0.145)
    assert found.skill_interval == pytest.approx((0, 0.6))


def test_copies_of_a_market_within_an_event_do_not_narrow_the_interval():
    def interval(copies):
        results = {f"{n}.{c}": Result(str(n), n % 3 > 0) for n in range(30) for c in range(copies)}
        return score([Forecast(name, 0.5, 0.6) for name in results], results).skill_interval

    assert interval(5) == pytest.approx(interval(1))


def test_early_resolvers_are_not_scored_while_real_markets_are_open():
    markets = [Market("old", "?", closes_at=DAY), Market("early", "?", closes_at=9 * DAY)]
    ended = [Resolution("old", DAY, 0), Resolution("early", DAY, 0)]
    assert set(scorable([*markets, Market("open", "?")], ended, True, 10 * DAY)) == {"old"}
    assert set(scorable(markets, ended, True, 10 * DAY)) == {"old", "early"}


def test_a_void_market_is_not_scored_and_is_not_open_either():
    markets = [Market("played", "?", closes_at=9 * DAY), Market("off", "?")]
    ended = [Resolution("played", DAY, 0), Resolution("off", DAY, 500_000, void=True)]
    assert set(scorable(markets, ended, True, 10 * DAY)) == {"played"}


@pytest.mark.parametrize(("price", "forecast", "outcome"), [(0.94, 0.99, 1), (0.06, 0.01, 0)])
def test_favourites_that_all_come_in_show_skill_only_once_that_is_unlikely(
    price, forecast, outcome
):
    def low(events, copies=1):
        names = [(f"{n}.{c}", str(n)) for n in range(events) for c in range(copies)]
        results = {name: Result(event, outcome) for name, event in names}
        found = score([Forecast(name, price, forecast) for name in results], results)
        return found.skill_interval[0]

    assert low(40) == low(40, copies=5) == 0  # 0.94 ** 40 is 8%
    assert low(80) == pytest.approx(1 - 1 / 36)  # and 0.94 ** 80 is 0.7%
