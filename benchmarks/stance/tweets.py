"""The labelled finance tweets, and the fifth of them that is held out."""

import csv
import hashlib
import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3] / "shared/data/stance/financial-tweets.csv"
SEED = 0
HELD_OUT = 0  # of folds 0 to 4
LABELS = {"bullish": "for", "bearish": "against", "neutral": "neutral"}


def fold_of(text: str) -> int:
    """By a hash of the words, so that a tweet repeated with another link stays on one side."""
    words = " ".join(re.findall(r"\w+", re.sub(r"https?://\S+", "", text).lower()))
    return int.from_bytes(hashlib.sha256(f"{SEED} {words}".encode()).digest()[:8]) % 5


def load(path: Path, held_out: bool) -> list[tuple[str, str]]:
    """Each (text, label) on one side of the split."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = [(row["text"], LABELS[row["label"]]) for row in csv.DictReader(file)]
    return [row for row in rows if (fold_of(row[0]) == HELD_OUT) == held_out]


def macro_f1(truth: list[str], guesses: list[str]) -> float:
    hits = [label for label, guess in zip(truth, guesses, strict=True) if label == guess]
    scores = [
        2 * hits.count(label) / (truth.count(label) + guesses.count(label))
        for label in LABELS.values()
    ]
    return sum(scores) / len(scores)
