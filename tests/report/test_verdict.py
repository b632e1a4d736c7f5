import pytest

from swarmdesk.engine.analysis.evaluation.positions import ProfitSplit
from swarmdesk.report.verdict import verdict


def changed(summary, desk, split=None, **values):
    evaluation = summary.evaluation
    played = evaluation.desk.model_copy(update=desk)
    realised, fresh, stale = split or (played.pnl, 0, 0)
    profit = ProfitSplit(realised=realised, open=fresh, stale=stale)
    evaluation = evaluation.model_copy(update={"desk": played, "profit": profit})
    return summary.model_copy(update=values | {"evaluation": evaluation, "pnl": played.pnl})


@pytest.mark.parametrize(
    ("interval", "events", "sentence"),
    [
        ((0.01, 0.2), 10, "The desk forecast better than the market."),
        ((-0.2, -0.01), 10, "The desk forecast worse than the market."),
        ((0.0, 0.2), 10, "The desk forecast about as well as the market."),
        ((0.01, 0.2), 9, "Too few events resolved to judge the desk’s forecasts."),
    ],
)
def test_skill_counts_only_when_its_interval_clears_zero(played, interval, events, sentence):
    summary = changed(played.simulated, {}, skill_interval=interval, scored_events=events)
    assert verdict(summary).headline[0] == sentence


@pytest.mark.parametrize(
    ("pnl", "interval", "events", "sentence", "tone"),
    [
        (1200, (0.02, 0.2), 30, "It made $1,200, more than luck explains.", "good"),
        (1200, (-0.02, 0.2), 30, "It made $1,200, which could be luck.", "plain"),
        (1200, (0.02, 0.2), 3, "It made $1,200, which could be luck.", "plain"),
        (-3.5, (-0.2, -0.0001), 30, "It lost $3.50, more than luck explains.", "bad"),
        (0.4, (-0.2, 0.2), 30, "It made $0.40, which could be luck.", "plain"),
        (0, None, 0, "It made no trade.", "plain"),
    ],
)
def test_profit_is_told_apart_from_luck(played, pnl, interval, events, sentence, tone):
    desk = {"pnl": pnl, "return_interval": interval, "events": events}
    found = verdict(changed(played.simulated, desk, scored_events=30))
    assert (found.headline[1], found.answers[1].tone) == (sentence, tone)


def test_a_profit_on_markets_that_are_still_open_could_be_luck(played):
    desk = {"pnl": 1200, "return_interval": (0.02, 0.2), "events": 9}
    found = verdict(changed(played.simulated, desk, scored_events=30))
    assert found.headline[1] == "It made $1,200, which could be luck."
    assert found.answers[1].answer == "Yes, but it could be luck"
    assert "Too few events have resolved" in found.answers[1].detail


@pytest.mark.parametrize(
    ("realised", "sentence", "answer"),
    [
        (0, "$0 realised, +$80 unrealised.", "Not settled: the gain is unrealised"),
        (-20, "−$20 realised, +$100 unrealised.", "Not settled: the gain is unrealised"),
        (84.5, "+$84 realised, −$4.50 unrealised.", "Yes, but it could be luck"),
    ],
)
def test_realised_and_unrealised_profit_stand_apart(played, realised, sentence, answer):
    desk = {"pnl": 80, "return_interval": (-0.1, 0.2), "events": 30}
    summary = changed(played.simulated, desk, (realised, 79 - realised, 1))
    found = verdict(summary)
    assert found.headline[1] == f"It is $80 up, which could be luck: {sentence}"
    assert found.answers[1].answer == answer
    assert [amount for _, amount in found.answers[1].parts] == [realised, 80 - realised]
