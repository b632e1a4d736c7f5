from pathlib import Path
from runpy import run_path

import pytest

from swarmdesk.feeds.stance import label_of, read_stances

BENCHMARKS = Path(__file__).parents[2] / "benchmarks/stance"
tweets = run_path(str(BENCHMARKS / "tweets.py"))
posts = run_path(str(BENCHMARKS / "posts.py"))


@pytest.mark.skipif(not tweets["SOURCE"].exists(), reason="needs ../shared/data/stance")
@pytest.mark.parametrize(
    ("question", "sign"), [("Will the stock go up?", 1), ("Will the price fall?", -1)]
)
def test_held_out_finance_tweets(question, sign):
    rows = tweets["load"](tweets["SOURCE"], held_out=True)
    readings = read_stances([(text, question) for text, _ in rows])
    guesses = [label_of(sign * reading.stance) for reading in readings]
    assert tweets["macro_f1"]([label for _, label in rows], guesses) >= 0.75


def test_the_development_posts_stay_right():
    rows = posts["load"](BENCHMARKS / "development.txt")
    readings = read_stances([(text, question) for text, question, _ in rows])
    right = [label_of(r.stance) == row[2] for row, r in zip(rows, readings, strict=True)]
    assert sum(right) / len(right) >= 0.93
