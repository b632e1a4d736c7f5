"""Rules, sources and notes, as a user meets them after a backtest with planted flaws."""

import json
import re
from dataclasses import replace
from statistics import fmean

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from teaching import history, lesson, taught
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.odds import expit, shifted
from swarmdesk.engine.packs.generated import TOPICS, Recipe, generate_pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.memory.rule_writing import rules_of
from swarmdesk.memory.subjects import name_topic

FLAWS = {"mispricing": {"space": -1.5}, "tipsters": {"almanac": 0.85, "bookworm": 0.15}}
PLANTED = Recipe(320, 20, 2, posts_per_market=3, **FLAWS)
SMALL = Recipe(24, 12, 2, posts_per_market=0)
SPACE = re.compile("rocket|satellite")
RECORD = re.compile(r"([\d,.]+) of ([\d,]+) where prices implied ([\d,]+)\.")


def backtest(folder, recipe, seed=3):
    pack = generate_pack(seed, recipe)
    write_pack(pack, folder)
    overrides = {"memory.journal": "mine", "run.baselines": False}
    return pack, engine.backtest(folder, agents=10, overrides=overrides)


def lessons(*words):
    return CliRunner().invoke(app, ["lessons", *words], catch_exceptions=False).stdout


def record_in(text):
    return [float(each.replace(",", "")) for each in RECORD.search(text).groups()]


def forecasts(run):
    """Each market's question, with the price, the forecast and the id of its last decision."""
    asked = dict(engine.run_table(run.run_id, "markets")["market_id", "question"].rows())
    rows = engine.run_table(run.run_id, "decisions").rows(named=True)
    last = {row["market_id"]: row for row in rows}
    return [(asked[name], row) for name, row in last.items()]


@pytest.fixture(scope="module")
def taught_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWARMDESK_HOME", str(folder / "home"))
        pack, _ = backtest(folder / "pack", PLANTED)
        engine.search_lessons("rocket")
        yield folder / "home", pack


@pytest.fixture
def planted(taught_home, monkeypatch):
    monkeypatch.setenv("SWARMDESK_HOME", str(taught_home[0]))
    return taught_home[1]


def test_a_question_in_plain_words_gets_its_topics_rule_first(planted):
    rule, *cases = engine.search_lessons("what do we know about space launches?")
    assert (rule.kind, rule.close) == ("rule", True)
    assert "YES is overpriced" in rule.lesson
    assert "Take about" in rule.lesson
    space = {each.market_id for each in planted.markets if SPACE.search(each.question)}
    won = sum(each.market_id in space and each.payout > 0 for each in planted.resolutions)
    opening = {each.market_id: each.price / 1e6 for each in reversed(planted.quotes)}
    implied = sum(opening[each] for each in space)
    assert record_in(rule.lesson) == [won, len(space), pytest.approx(implied, abs=0.55)]
    assert rule.markets == len(space)
    assert cases
    assert all(SPACE.search(each.question) for each in cases)
    assert engine.get_lesson(rule.lesson_id[:10]).lesson == rule.lesson


@pytest.mark.parametrize("subject", ["football", "storms and rain", "peace negotiations"])
def test_a_fair_topic_gets_no_rule_that_claims_a_bias(planted, subject):
    found = engine.search_lessons(f"what have we learned about {subject}?")
    assert found[0].close
    assert not any("priced" in each.lesson for each in found if each.kind == "rule")


@pytest.mark.parametrize("subject", ["Crypto", "what do we know about the Oscars?"])
def test_a_subject_that_the_journal_never_met_gets_nothing_close(planted, subject):
    assert {each.close for each in engine.search_lessons(subject)} == {False}
    assert lessons("search", subject).startswith("Nothing close")


def test_sources_run_from_the_insider_to_the_liar(planted):
    found = json.loads(lessons("sources", "--json"))
    assert (found[0]["name"], found[-1]["name"]) == ("almanac", "bookworm")
    assert [each["verdict"] for each in found] == ["reliable", *["unproven"] * 4, "misleading"]
    won = {each.market_id: each.payout > 0 for each in planted.resolutions}
    for source in found:
        calls = [each for each in planted.posts if each.author == source["name"]]
        right = sum(("yes" in each.text.lower()) == won[each.market_id] for each in calls)
        assert (source["markets"], source["right"]) == (len(calls), right)
    assert engine.search_lessons("Who is unreliable?")[0].lesson.startswith("bookworm: misleading")
    assert engine.search_lessons("whom can we trust?")[0].lesson.startswith("almanac: reliable")


def test_the_summary_is_a_page_with_the_proven_rules_first(planted):
    page = lessons("summary")
    assert len(page.splitlines()) < 45
    assert page.index("YES is overpriced") < page.index("prices were fair")
    assert page.index("Whom to believe") < page.index("almanac: reliable")


def test_a_search_as_of_an_early_day_has_no_rule_from_later(planted):
    found = engine.search_lessons("space launches", as_of="2026-05-04")
    assert all(each.known_at <= "2026-05-04T00:00:00Z" for each in found)
    assert all(each.markets <= 40 for each in found)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".jsonl", ".CSV"])
def test_each_format_of_export_reads_back_the_same(tmp_path, monkeypatch, suffix):
    engine.add_lesson('=1+1, "quoted"\nand é', situation="storms", journal="mine", shift=-5)
    backtest(tmp_path / "pack", SMALL)
    before, file = engine.list_lessons(), tmp_path / f"all{suffix}"
    engine.export_lessons(file)
    assert file.read_text(encoding="utf-8-sig")[0] == {".json": "[", ".jsonl": "{"}.get(suffix, "j")
    monkeypatch.setenv("SWARMDESK_HOME", str(tmp_path / "other"))
    assert engine.import_lessons(file).lessons == len(before)
    assert engine.list_lessons() == before


def test_a_lessons_world_role_and_occasion_are_read_in_any_case(tmp_path, monkeypatch):
    engine.add_lesson("Storms Are Overpriced", situation="storms", journal="mine")
    before, file = engine.list_lessons(), tmp_path / "all.csv"
    engine.export_lessons(file)
    table = pl.read_csv(file, infer_schema=False)
    table.with_columns(pl.col("world", "role", "occasion").str.to_titlecase()).write_csv(file)
    monkeypatch.setenv("SWARMDESK_HOME", str(tmp_path / "other"))
    engine.import_lessons(file)
    assert engine.list_lessons() == before


def test_markdown_starts_with_the_rules_and_other_formats_are_refused(planted, tmp_path):
    engine.export_lessons(tmp_path / "book.md")
    assert "YES is overpriced" in (tmp_path / "book.md").read_text(encoding="utf-8")[:1_500]
    with pytest.raises(engine.InputError, match=r"not as \.xlsx"):
        engine.export_lessons(tmp_path / "book.xlsx")


@pytest.mark.parametrize("subject", ["space launches", "space"])
def test_a_note_moves_the_forecasts_on_its_subject_and_no_other(tmp_path, subject):
    engine.add_lesson("Launches slip.", situation=subject, journal="mine", shift=-10)
    _, run = backtest(
        tmp_path / "pack", replace(SMALL, markets=40, listings_per_day=40, days_open=1)
    )
    moved = 0
    for question, row in forecasts(run):
        if SPACE.search(question):
            assert row["probability"] == pytest.approx(shifted(row["price"], -0.4055), abs=0.002)
            moved += 1
        else:
            assert row["probability"] == row["price"]
    assert moved > 5


def test_a_note_shows_in_explain_in_the_words_that_the_run_saw(tmp_path):
    note = engine.add_lesson("Launches slip.", situation="rockets", journal="mine", shift=-10)
    _, run = backtest(tmp_path / "pack", SMALL)
    number = next(row["decision_id"] for asked, row in forecasts(run) if "rocket" in asked)
    command = ["explain", run.run_id, str(number)]
    before = CliRunner().invoke(app, command).stdout
    assert "Launches slip." in before
    assert engine.edit_lesson(note.lesson_id, "Rockets are late.").lesson == "Rockets are late."
    assert CliRunner().invoke(app, command).stdout == before
    assert engine.fork_run(run.run_id, at=1).digest == run.digest
    assert engine.search_lessons("rockets", kind="note")[0].lesson == "Rockets are late."


def test_a_note_loses_its_weight_when_outcomes_contradict_it(tmp_path):
    engine.add_lesson("Storms miss.", situation="storms and rain", journal="mine", shift=-20)
    recipe = Recipe(300, 30, 1, posts_per_market=0, mispricing={"weather": 0.4})
    _, run = backtest(tmp_path / "pack", recipe)
    pulls = [row["probability"] - row["price"] for q, row in forecasts(run) if "this week" in q]
    assert pulls[0] < -0.1
    assert min(pulls[-5:]) > -0.03
    (note,) = engine.list_lessons(kind="note")
    assert note.markets == len(pulls)


@pytest.mark.parametrize(
    ("text", "shift", "cause"),
    [(" ", 0, "is empty"), ("x", 60, "from -45 to 45"), ("x", float("nan"), "from -45 to 45")],
)
def test_a_bad_note_is_refused_with_its_cause(text, shift, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.add_lesson(text, situation="storms", journal="mine", shift=shift)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(-2, 2), st.sampled_from(list(TOPICS)), st.integers(70, 200))
def test_every_number_in_a_rule_is_true(seed, bias, topic, count):
    made = []
    for number, each in enumerate(history(count, lambda on, *_: bias * (on == topic), seed)):
        (base,), side = each.numbers.samples.log_odds, 1.0 if number % 3 else -1.0
        extras = {"inputs": {"signal:mine/recorded": side}, "call": ("ann", -side)}
        made.append(lesson(number, each.question, each.numbers.outcome, base, **extras))
    recall = taught(made)
    sides = {each.lesson_id: each.numbers.observations[0].push for each in made}
    ranges = {"Long": (0, 0.1), "Unde": (0.1, 0.35), "Toss": (0.35, 0.65), "Favo": (0.65, 0.9)}
    subjects = set()
    for rule in rules_of(recall.readings, {}):
        calls = [(each, 1) for each in made]
        if rule.subject == "topic":
            centre = recall.cases[0].question * 0 + rule.vector
            nearest = sorted(recall.cases, key=lambda case: -case.question @ centre)
            inside = {case.filed.lesson_id for case in nearest[: rule.record.markets]}
            calls = [(each, 1) for each in made if each.lesson_id in inside]
        elif rule.favourite:
            calls = [(each, 1 if each.numbers.price > 0.5 else -1) for each in made]
        elif rule.subject == "prices":
            low, high = ranges.get(rule.name[:4], (0.9, 1))
            calls = [(each, 1) for each in made if low <= each.numbers.price < high]
        else:
            flip = 1 if rule.subject == "author" else -1
            calls = [(each, flip * sides[each.lesson_id]) for each in made]
        right = sum(each.numbers.outcome == (side > 0) for each, side in calls)
        implied = sum(expit(side * each.numbers.samples.log_odds[0]) for each, side in calls)
        assert record_in(rule.text) == [right, len(calls), pytest.approx(implied, abs=0.55)], rule
        if "overpriced" in rule.text or "underpriced" in rule.text:
            assert (right > implied) == ("underpriced" in rule.text)
        subjects.add(rule.subject)
    assert subjects == {"topic", "prices", "signal", "author"}


def test_a_topic_is_named_as_a_person_would_name_it():
    def asked(city):
        return [
            f"Will the highest temperature in {city} be {degrees}°C on June {degrees}?"
            for degrees in range(10, 30)
        ]

    assert name_topic(asked("London"), asked("Seoul")) == "Highest temperature in London"


def figures(pattern, text):
    return [float(each.replace(",", "")) for each in re.search(pattern, text).groups()]


@settings(max_examples=3)
@given(seed=st.integers(0, 1_000))
def test_every_number_in_a_case_is_true(tmp_path_factory, seed):
    write_pack(
        pack := generate_pack(seed, Recipe(30, 10, 3)), folder := tmp_path_factory.mktemp("p")
    )
    bold = {"desk.unproven": 0.5, "run.baselines": False}
    run = engine.backtest(folder, agents=10, overrides=bold)
    paid = {each.market_id: each.payout / 1e6 for each in pack.resolutions}
    decisions = engine.run_table(run.run_id, "decisions").rows(named=True)
    fills = engine.run_table(run.run_id, "fills").rows(named=True)
    cases = engine.list_lessons(run=run.run_id, kind="case", limit=1_000)
    assert {"manager", "bull", "bear", "neutral", "portfolio"} <= {each.role for each in cases}
    for case in cases:
        made = [each for each in decisions if each["market_id"] == case.market_id]
        told, text, outcome = engine.explain(run.run_id, case.decision_id), case.lesson, None
        assert figures(r"” at ([\d.]+)¢", case.situation) == near([100 * told.price])
        if text.startswith("It resolved"):
            outcome = paid[case.market_id]
            assert text.startswith(f"It resolved {'YES' if outcome else 'NO'}.")
        if "boldest" in text:
            boldest = max(made, key=lambda each: abs(each["probability"] - each["price"]))
            said = figures(r"was ([\d.]+)% against ([\d.]+)¢", text)
            assert said == near([100 * boldest["probability"], 100 * boldest["price"]])
            briers = [
                fmean((each[name] - outcome) ** 2 for each in made)
                for name in ("probability", "price")
            ]
            said = figures(r"Over (\d+) dec.*Brier ([\d.e-]+) to ([\d.e-]+)\)", text)
            assert said == pytest.approx([len(made), *briers], rel=0.01)
        if "My case for" in text:
            side = 1 if case.role == "bull" else -1
            stood = sum(e.shift * e.standing for e in told.evidence if e.shift * side > 0)
            said = figures(r"took ([\d.]+)¢ to ([\d.]+)%", text)
            assert said == near([100 * told.price, 100 * shifted(told.price, stood)])
            assert ("went my way" in text) == (outcome == (side > 0))
        if "I argued for" in text:
            last = [turn.fraction for turn in told.risk_debate if turn.seat == case.role][-1]
            assert figures(r"for (\d+)% of Kelly", text) == near([100 * last], 0.51)
        if case.role == "portfolio":
            assert figures(r"order was \$([\d,]+) of", text) == near([told.stake], 0.51)
        if "Our trades here" in text and outcome is not None:
            profit = sum(
                (1 if fill["side"] == "buy" else -1)
                * fill["shares"]
                * ((outcome if fill["token"] == "yes" else 1 - outcome) - fill["price"])
                - fill["fee"]
                for fill in fills
                if fill["market_id"] == case.market_id
            )
            said = figures(rf"{'made' if profit > 0 else 'lost'} \$([\d,.]+) after", text)
            assert said == near([abs(profit)], 0.02)


def near(values, within=0.051):
    return pytest.approx(values, abs=within)


def test_a_rule_moves_an_answer_as_it_moves_a_backtest(planted, tmp_path):
    question, held = "Will the Zenith rocket launch on schedule?", engine.list_lessons(limit=5_000)
    answer = engine.ask(question, 0.6, journal="mine")
    assert answer.probability < 0.45 and answer.action == "buy_no" and answer.proven
    assert answer.lessons[0].kind == "rule" and "YES is overpriced" in answer.lessons[0].lesson
    assert engine.list_lessons(limit=5_000) == held and len(engine.list_runs()) == 1
    assert engine.ask("Will Zed win the chess title?", 0.6, journal="mine").action == "hold"

    pack = {
        "markets": pl.DataFrame({"market_id": ["z"], "question": [question]}),
        "prices": pl.DataFrame({"market_id": ["z"], "time": [answer.time], "price": [0.6]}),
    }
    run = engine.backtest(pack, agents=10, overrides={"memory.journal": "mine"})
    assert engine.explain(run.run_id).probability == pytest.approx(answer.probability, abs=0.01)
    engine.delete_run(run.run_id)
