import pytest
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.cli.main import app
from swarmdesk.core.errors import InputError
from swarmdesk.engine.analysis.diagnosis.cases import Case, Clue
from swarmdesk.engine.analysis.diagnosis.diagnose import diagnose, diagnose_decision
from swarmdesk.engine.analysis.diagnosis.grades import grade_all
from swarmdesk.engine.analysis.diagnosis.outcomes import Outcomes
from swarmdesk.engine.worlds import simulated
from swarmdesk.market.markets import Resolution
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.orders import Order, fill_of

ORDER = Order("desk", "m", "buy", "yes", 200 * ONE, micros(0.55), decision_id=1)
REPORT = Clue("a report", push=0.8, shift=0.4, counted=0.4)
GOOD = Case(
    decision_id=1,
    time=0,
    market_id="m",
    price=0.5,
    probability=0.6,
    action="buy_yes",
    actions=10,
    clues=(REPORT,),
    recalls=(),
    bet=Bet("yes", 0.6, 0.5),
    equity=1000 * ONE,
    order=ORDER,
    stake=100 * ONE,
)
STEPS = ["saw", "weighed", "beat", "sized", "filled", "profited", "taught"]


def graded(truth=0.7, shares=200, payout=ONE, moved=0.2, **changes):
    """A purchase at 50¢, whose lesson then moves a forecast on another market worth 70¢."""
    later = GOOD._replace(decision_id=2, time=9, market_id="n", recalls=(("lesson", moved),))
    known = Outcomes(
        [GOOD._replace(**changes), later],
        [fill_of(ORDER, 0, shares * ONE, shares * ONE // 2, 0)],
        {"m": Resolution("m", 5, payout)},
        {"lesson": "m"},
        {("m", 0): truth, ("n", 9): 0.7},
    )
    return next(grade_all(known))


def test_a_sound_decision_passes_every_step():
    grade = graded()
    assert [step.state for step in grade.steps] == ["passed"] * 7
    assert (grade.completeness, grade.completeness_per_action) == (1, 0.1)


@pytest.mark.parametrize(
    ("step", "flaw"),
    [
        ("saw", {"clues": (Clue("a murmur", 0.1, 0.4, 0.4),)}),
        ("weighed", {"clues": (REPORT, Clue("a rumour", -2, -0.5, -0.5))}),
        ("beat", {"probability": 0.95}),
        ("sized", {"stake": 401 * ONE}),  # full Kelly is (0.7 − 0.5) / 0.5 of $1,000
        ("filled", {"shares": 99}),
        ("profited", {"payout": 0}),
        ("taught", {"moved": -0.2}),
        ("taught", {"moved": 0}),
    ],
)
def test_a_failed_step_locks_those_after_it(step, flaw):
    grade, place = graded(**flaw), STEPS.index(step)
    states = ["passed"] * place + ["failed"] + ["locked"] * (6 - place)
    assert [each.state for each in grade.steps] == states
    assert grade.longest_unfinished_path == STEPS[place:]
    assert grade.completeness == pytest.approx(place / 7)


def test_a_lucky_profit_earns_nothing():
    grade = graded(truth=0.3)
    assert (grade.completeness, grade.steps[5].state, grade.steps[5].met) == (0, "locked", True)


def test_a_hold_is_right_at_a_fair_price_and_wrong_beside_an_edge():
    hold = {"order": None, "stake": 0, "action": "hold"}
    assert graded(truth=0.5, probability=0.5, **hold).completeness == 1
    assert graded(**hold).longest_unfinished_path == ["sized", "taught"]


@pytest.mark.further
def test_a_desk_is_told_the_step_that_it_gets_wrong():
    small = {"agents": 100, "ticks": 30}
    usual = diagnose(engine.simulate(**small).run_id)
    backward = {f"desk.weights.{kind}": -1 for kind in ("report", "sentiment", "post")}
    found = diagnose(engine.simulate(overrides=backward, **small).run_id)
    assert (found.truth, found.graded, found.weakest_step) == ("hidden", found.decisions, "weighed")
    assert found.completeness < usual.completeness - 0.1
    example = found.steps[1].examples[0]
    grade = diagnose_decision("last", example)
    assert grade.longest_unfinished_path[0] == "weighed"
    assert 0 < grade.truth < 1
    assert "fails at: weighed" in CliRunner().invoke(app, ["diagnose"]).stdout
    with pytest.raises(InputError, match="no decision 0"):
        diagnose_decision("last", 0)


def test_a_world_that_cannot_be_rebuilt_is_graded_on_its_outcomes(monkeypatch):
    engine.simulate(agents=50, ticks=16)
    monkeypatch.setattr(simulated, "START", simulated.START + 60)
    found = diagnose()
    assert found.truth == "outcome"
    assert 0 < found.graded < found.decisions


def test_the_strongest_pointer_is_the_one_that_explain_shows_as_strongest():
    price_action = Clue("the price action", push=1.6, shift=0.047, counted=0.047)
    ignored = Clue("a crank", push=2, shift=-0.1, counted=0)
    notes = [graded(clues=each).steps[0].note for each in ((price_action, REPORT), (ignored,))]
    assert notes == [
        "The strongest pointer to YES was a report.",
        "The desk gave no weight to a crank, which pointed to YES.",
    ]
