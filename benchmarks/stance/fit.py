"""Fit the weights of feeds/stance/tone.py. Needs scikit-learn; never reads the held-out fifth."""

import argparse
import gzip
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from tweets import SOURCE, fold_of, load, macro_f1

from swarmdesk.feeds.stance import label_of, tone

MIN_TWEETS = 2  # that a feature must occur in
INVERSE_PENALTY = 20.0
SCALES = {"=": 1.4, "*": 0.5}  # whole words count for more than their pieces
NEUTRAL_LEAD = 0.2  # in log-odds; it takes back some of the balancing of the labels
SMALLEST = 20  # in hundredths; smaller weights only add to the file
Example = tuple[set[str], str]
Weights = dict[str, tuple[int, int]]


def fit(examples: list[Example]) -> Weights:
    counts = Counter(feature for features, _ in examples for feature in features)
    kept = sorted(feature for feature, count in counts.items() if count >= MIN_TWEETS)
    column = {feature: number for number, feature in enumerate(kept)}
    cells = [
        (len(features) ** -0.5, row, column[feature])
        for row, (features, _) in enumerate(examples)
        for feature in sorted(features)
        if feature in column
    ]
    values, rows, columns = zip(*cells, strict=True)
    matrix = csr_matrix((values, (rows, columns)), shape=(len(examples), len(kept)))
    labels = np.array([label for _, label in examples])
    scales = _telling(matrix, labels) * [SCALES.get(feature[0], 1.0) for feature in kept]
    model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=1000)
    model.fit(matrix.multiply(scales).tocsr(), labels)
    biases = model.intercept_ + np.array([0, 0, NEUTRAL_LEAD])
    bear, bull, neutral = np.column_stack([model.coef_ * scales, biases]) * tone.SCALE
    return {
        feature: (round(up), round(down))
        for feature, up, down in zip(
            [*kept, tone.BIAS], bull - neutral, bear - neutral, strict=True
        )
        if max(abs(up), abs(down)) >= SMALLEST or feature == tone.BIAS
    }


def _telling(matrix: csr_matrix, labels: NDArray[np.str_]) -> NDArray[np.float64]:
    """How unevenly each feature falls among the labels. Scaling by it eases that one's penalty."""
    rates = [
        np.log(matrix[labels == label].getnnz(axis=0) / np.mean(labels == label) + 3)
        for label in np.unique(labels)
    ]
    return np.asarray((0.3 + np.ptp(rates, axis=0)) ** 0.6)


def cross_validate(tweets: list[tuple[str, str]]) -> float:
    examples = [(tone.features(text), label) for text, label in tweets]
    folds = [fold_of(text) for text, _ in tweets]
    truth, guesses = [], []
    for left_out in sorted(set(folds)):
        weights = fit([e for e, fold in zip(examples, folds, strict=True) if fold != left_out])
        for (features, label), fold in zip(examples, folds, strict=True):
            if fold == left_out:
                truth.append(label)
                guesses.append(label_of(tone.weigh(features, weights)))
    return macro_f1(truth, guesses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweets", type=Path, default=SOURCE)
    parser.add_argument("--cross-validate", action="store_true", help="score, and write nothing")
    options = parser.parse_args()
    tweets = load(options.tweets, held_out=False)
    if options.cross_validate:
        print(f"macro-F1 {cross_validate(tweets):.3f} over {len(tweets)} tweets")
        return
    weights = fit([(tone.features(text), label) for text, label in tweets])
    lines = "".join(f"{feature}\t{up}\t{down}\n" for feature, (up, down) in weights.items())
    target = Path(tone.__file__).with_name(tone.WEIGHTS)
    target.write_bytes(gzip.compress(lines.encode(), mtime=0))
    print(f"{len(weights)} weights from {len(tweets)} tweets, {target.stat().st_size} bytes")


if __name__ == "__main__":
    main()
