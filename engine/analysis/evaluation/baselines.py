"""Simple rules, played at the desk's decision moments, that the desk has to beat."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from swarmdesk.core.odds import clip, logit, shifted
from swarmdesk.core.streams import key
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.evaluation.moments import Moment, read_moments
from swarmdesk.engine.analysis.evaluation.performance import Performance, measure
from swarmdesk.engine.analysis.evaluation.shadow import Shadow
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Forecast, score
from swarmdesk.market.money import Micros

SHARPENING = 1.2  # times the price's log-odds
FOLLOW_THROUGH = 0.5  # of the last move, in log-odds
LARGEST_MOVE = 2.0  # a price that touches 0 or 1 has all but endless log-odds

View = tuple[float, Time]  # a probability, and the newest recorded evidence behind it


@dataclass
class Forecaster:
    """Trades on a view, and is scored on it."""

    view: Callable[[Moment], View | None]
    forecasts: list[Forecast] = field(default_factory=list)

    def __call__(self, shadow: Shadow, moment: Moment) -> None:
        if view := self.view(moment):
            self.forecasts.append(Forecast(moment.market.market_id, moment.price, view[0]))
            shadow.act_on(moment, *view)


def play_baselines(history: History) -> dict[str, Performance]:
    rules: dict[str, Callable[[Shadow, Moment], None]] = {
        "cash": lambda shadow, moment: None,
        "random": _toss_coins(history),
        "favourite": _buy_the_favourite,
        "sharpen": Forecaster(_sharpen),
        "momentum": Forecaster(_momentum),
        "crowd": Forecaster(_crowd),
    }
    for name in history.signals:
        rules[f"signal:{name}"] = Forecaster(partial(_signal, history, name))
    shadows = {name: Shadow(history) for name in rules}
    for now, moments, prices in _ticks(history):
        for name, rule in rules.items():
            shadow = shadows[name]
            shadow.open_tick(now)
            for moment in moments:
                rule(shadow, moment)
            shadow.close_tick(prices)

    played = {}
    for name, rule in rules.items():
        scored = score(rule.forecasts, history.results) if isinstance(rule, Forecaster) else None
        played[name] = measure(shadows[name].trades, shadows[name].curve, scored, history)
    return played


def _ticks(history: History) -> Iterator[tuple[Time, Sequence[Moment], dict[str, Micros]]]:
    """Each tick's time, its decision moments, and the last prices at its end."""
    moments = defaultdict(list)
    for moment in read_moments(history):
        moments[moment.terms.time].append(moment)
    quotes = (quote for series in history.quotes.values() for quote in series)
    to_come, prices = deque(sorted(quotes, key=lambda quote: quote.known_at)), {}
    for now in history.equity:
        while to_come and to_come[0].known_at <= now:
            quote = to_come.popleft()
            prices[quote.market_id] = quote.price
        yield now, moments[now], prices


def _toss_coins(history: History) -> Callable[[Shadow, Moment], None]:
    """The coin picks the side but never the size, so on average it loses just its costs."""
    heads = {each: key(history.run.seed, "baseline.random", each) % 2 for each in history.markets}

    def rule(shadow: Shadow, moment: Moment) -> None:
        shadow.bet_flat(moment, "yes" if heads[moment.market.market_id] else "no", either_way=True)

    return rule


def _buy_the_favourite(shadow: Shadow, moment: Moment) -> None:
    if moment.price != 0.5:
        shadow.bet_flat(moment, "yes" if moment.price > 0.5 else "no", either_way=False)


def _sharpen(moment: Moment) -> View:
    return shifted(moment.price, (SHARPENING - 1) * logit(moment.price)), 0


def _momentum(moment: Moment) -> View:
    move = clip(logit(moment.price) - logit(moment.price_before), -LARGEST_MOVE, LARGEST_MOVE)
    return shifted(moment.price, FOLLOW_THROUGH * move), 0


def _crowd(moment: Moment) -> View | None:
    return None if moment.belief is None else (moment.belief, moment.posted_at)


def _signal(history: History, name: str, moment: Moment) -> View | None:
    signal = history.signal_at(name, moment.market.market_id, moment.terms.time)
    return (signal.probability, signal.known_at) if signal else None
