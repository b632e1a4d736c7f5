import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmdesk.feeds import wording
from swarmdesk.feeds.stance import Reading, label_of, read_stances
from swarmdesk.feeds.stance.clauses import parse

STRIKE = "Will the strike shut the port?"
OIL = "Will oil fall below $50?"
TRUMP = "Will Donald Trump win the election?"
RESIGN = "Will the Prime Minister resign?"
BUDGET = "Will the government fail to pass the budget?"
QUESTIONS = (STRIKE, OIL, TRUMP, RESIGN, BUDGET, "Will the stock go up?", "Ceasefire by June 30?")


def read(text: str, question: str) -> Reading:
    return read_stances([(text, question)])[0]


@pytest.mark.parametrize(
    ("text", "question", "label"),
    [
        ("terrible news, the strike will shut the port", STRIKE, "for"),
        ("Great news, the port stays open", STRIKE, "against"),
        ("The strike has been called off", STRIKE, "against"),
        ("oil is surging", OIL, "against"),
        ("oil is surging", "Will oil rise above $90?", "for"),
        ("Brent just printed $48.20", OIL, "for"),
        ("My grades are falling", OIL, "neutral"),
        ("Harris is going to win", TRUMP, "against"),
        ("Trump will be beaten by Harris", TRUMP, "against"),
        ("Trump will beat Harris", TRUMP, "for"),
        ("I doubt that Trump will lose", TRUMP, "for"),
        ("No he won't", TRUMP, "against"),
        ("All signs point to no.", TRUMP, "against"),
        ("It won't happen, count on it.", TRUMP, "against"),
        ("Trump lose? Never.", TRUMP, "for"),
        ("Everyone says Trump will win. They're wrong.", TRUMP, "against"),
        ("The Lakers are going to win", TRUMP, "neutral"),
        ("Do you think Trump will win?", TRUMP, "neutral"),
        ("If Trump wins I'm moving", TRUMP, "neutral"),
        ("I hope Trump wins", TRUMP, "neutral"),
        ("Rumours of the prime minister's resignation are false", RESIGN, "against"),
        ("The prime minister is toast", RESIGN, "for"),
        ("The prime minister is quite tall", RESIGN, "neutral"),
        ("The budget passed last night", BUDGET, "against"),
        ("The budget was voted down", BUDGET, "for"),
        ("$ACME upgraded to Buy, price target raised", "Will the stock go up?", "for"),
        ("$ACME upgraded to Buy, price target raised", "Will the stock fall?", "against"),
        ("I don't think the stock will go up", "Will the stock go up?", "against"),
    ],
)
def test_stance_is_toward_the_question(text, question, label):
    assert label_of(read(text, question).stance) == label


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("I expect yes, this looks very likely.", "for"),
        ("This is going to happen. Buying YES.", "for"),
        ("This will definitely happen", "for"),
        ("resolved YES.", "for"),
        ("I expect no, this looks very unlikely.", "against"),
        ("This is not going to happen. Buying NO.", "against"),
        ("Buying NO on this one.", "against"),
        ("It won't happen", "against"),
        ("resolved NO.", "against"),
    ],
)
def test_a_verdict_needs_no_subject(text, label, question):
    readings = read_stances([(text, question), (f"“{question}” {text}", question)])
    assert [label_of(reading.stance) for reading in readings] == [label, label]


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(
    "text", ["", "Thoughts?", "Interesting market.", "No idea", "I love pizza", "{}", "“{}” Hmm."]
)
def test_chatter_and_the_question_itself_take_no_view(text, question):
    assert read(text.format(question), question) == Reading(0.0)


@pytest.mark.parametrize(
    ("text", "odds"),
    [
        ("Analysts put the chance at 35%.", 0.35),
        ("YES is at 12¢.", 0.12),
        ("NO is at 80¢", 0.2),
        ("Odds fell from 40% to 25%", 0.25),
        ("a 30-40% chance", 0.35),
        ("one in five chance", 0.2),
        ("There's a 70% chance Trump loses", 0.3),
        ("70% chance this doesn't happen", 0.3),
        ("sales rose 35%", None),
        ("a 30% chance of rain", None),
        ("Harris has a 60% chance of winning", None),
        ("I give it a 350% chance.", None),
        ("Is there a 35% chance?", None),
    ],
)
def test_only_a_probability_of_the_question_is_odds(text, odds):
    assert read(text, TRUMP).odds == odds


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_price_post_reads_back_as_its_price(question):
    assert read(wording.price_move(question, 0.3, 0.12), question).odds == 0.12


def test_a_hedge_weakens_a_view():
    texts = ("Trump might win", "Trump will win", "Trump will definitely win")
    hedged, plain, sure = (read(text, TRUMP).stance for text in texts)
    assert 0 < hedged < plain < sure


def test_a_text_is_parsed_once_for_all_its_questions():
    before = parse.cache_info().misses
    read_stances([("A text that no other test reads", question) for question in QUESTIONS] * 2)
    assert parse.cache_info().misses == before + 1


@given(st.lists(st.tuples(st.text(), st.text() | st.sampled_from(QUESTIONS)), max_size=5))
def test_any_pair_reads_the_same_alone_and_in_a_batch(pairs):
    readings = read_stances(pairs)
    assert readings == [read(*pair) for pair in pairs]
    assert all(-1 <= reading.stance <= 1 for reading in readings)


def test_readings_do_not_depend_on_the_hash_seed():
    pairs = [("$ACME slides as Trump fails to win, oil surges", q) for q in QUESTIONS]
    code = f"from swarmdesk.feeds.stance import read_stances; print(read_stances({pairs!a}))"
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        assert printed.strip() == str(read_stances(pairs))


@pytest.mark.parametrize("filler", ["a", "1,", " ", "fail ", "chance ", "“", "odds at 5"])
def test_a_long_text_is_read_quickly_and_its_ending_counts(filler):
    start = time.process_time()
    reading = read(f"{filler * 100_000}. I put the chance at 35%.", STRIKE)
    assert reading.odds == 0.35
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("text", "odds"),
    [
        ("futures imply a 70% chance", 0.7),
        ("Futures imply a 70% chance of a cut.", 0.7),
        ("Futures imply a 70% chance of a March cut.", 0.7),
        ("Futures imply a 70% chance of no cut", 0.3),
        ("Swaps are pricing in 65% odds of a rate cut", 0.65),
        ("Goldman sees a 30% chance that the Fed cuts in March", 0.3),
        ("Kalshi has it at 62%", 0.62),
        ("Bookmakers give it 3 to 1 against", 0.25),
        ("Forecasts show a 90% chance of rain", None),
        ("Bookmakers give Arsenal a 20% chance", None),
        ("Arsenal won 3-1 against Leeds", None),
    ],
)
def test_whoever_quotes_the_odds_they_are_read_as_that_number(text, odds):
    assert read(text, "Will the Fed cut rates in March?").odds == odds
