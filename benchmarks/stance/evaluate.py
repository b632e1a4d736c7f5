"""Score read_stances on the held-out finance tweets and on the model-labelled posts."""

import argparse
import time
from pathlib import Path

import posts
import tweets

from swarmdesk.feeds.stance import label_of, read_stances

# With the sign that turns a stance toward each into bullish or bearish.
QUESTIONS = {
    "Will the stock go up?": 1,
    "Will the price rise?": 1,
    "Will this stock or market go up?": 1,
    "Will the stock fall?": -1,
}


def score_tweets(path: Path) -> None:
    rows = tweets.load(path, held_out=True)
    truth = [label for _, label in rows]
    for question, sign in QUESTIONS.items():
        start = time.process_time()
        readings = read_stances([(text, question) for text, _ in rows])
        rate = len(rows) / (time.process_time() - start)
        score = tweets.macro_f1(truth, [label_of(sign * reading.stance) for reading in readings])
        print(f"{question:34} macro-F1 {score:.3f} on {len(rows)} tweets, {rate:,.0f} pairs/s")


def score_posts(path: Path, show_misses: bool) -> None:
    rows = posts.load(path)
    readings = read_stances([(text, question) for text, question, _ in rows])
    guesses = [label_of(reading.stance) for reading in readings]
    misses = [(*row, guess) for row, guess in zip(rows, guesses, strict=True) if row[2] != guess]
    silent = sum(guess == "neutral" for *_, guess in misses)
    invented = sum(label == "neutral" for _, _, label, _ in misses)
    right = len(rows) - len(misses)
    print(
        f"{path.name:34} {right} of {len(rows)} right ({right / len(rows):.1%}); {silent} views "
        f"missed, {invented} invented, {len(misses) - silent - invented} reversed"
    )
    for text, question, label, guess in misses if show_misses else ():
        print(f"  {question} {text} [{label}, read as {guess}]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweets", type=Path, default=tweets.SOURCE)
    parser.add_argument("--misses", action="store_true", help="list those of the development set")
    options = parser.parse_args()
    if options.tweets.exists():
        score_tweets(options.tweets)
    else:
        print(f"No finance tweets at {options.tweets}; give their file with --tweets.")
    here = Path(__file__).parent
    score_posts(here / "development.txt", options.misses)
    score_posts(here / "held_out.txt", show_misses=False)


if __name__ == "__main__":
    main()
