"""The whole evaluation of a finished run."""

from pydantic import BaseModel

from swarmdesk.engine.analysis.evaluation.accuracy import Accuracy, accuracy
from swarmdesk.engine.analysis.evaluation.assumptions import Assumptions, assumptions
from swarmdesk.engine.analysis.evaluation.baselines import play_baselines
from swarmdesk.engine.analysis.evaluation.fragility import Fragility, fragility
from swarmdesk.engine.analysis.evaluation.performance import Performance, measure
from swarmdesk.engine.analysis.evaluation.positions import (
    OverdueMarket,
    ProfitSplit,
    desk_positions,
    overdue_markets,
    split_profit,
)
from swarmdesk.engine.analysis.evaluation.trades import desk_trades
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Score, tabulate


class Evaluation(BaseModel, frozen=True):
    desk: Performance
    baselines: dict[str, Performance]
    accuracy: Accuracy | None
    market_accuracy: Accuracy | None
    fragility: Fragility
    profit: ProfitSplit
    overdue: list[OverdueMarket]
    assumptions: Assumptions


def evaluate(history: History, score: Score) -> Evaluation:
    """`score` is the desk's."""
    trades, positions = desk_trades(history), desk_positions(history)
    desk = measure(trades, list(history.equity.values()), score, history)
    sample = tabulate(history.forecasts, history.results)
    return Evaluation(
        desk=desk,
        baselines=play_baselines(history),
        accuracy=accuracy(sample.probability, sample),
        market_accuracy=accuracy(sample.price, sample),
        fragility=fragility(trades, desk, history),
        profit=split_profit(positions, history),
        overdue=overdue_markets(positions, history),
        assumptions=assumptions(history),
    )
