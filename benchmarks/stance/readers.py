"""The built-in reader beside a model, on implicit evidence: `readers.py NAME URL`."""

import sys
from collections import Counter
from pathlib import Path

from posts import load

from swarmdesk.agents.models.gateway import passing_gateway
from swarmdesk.agents.models.reader import reread
from swarmdesk.agents.models.settings import LlmSettings, SpendingSettings
from swarmdesk.feeds.posts import Mention, Post
from swarmdesk.feeds.stance import label_of, read_stances
from swarmdesk.market.markets import Market


def row(name, mentions, labels):
    pairs = [(label_of(each.stance), label) for each, label in zip(mentions, labels, strict=True)]
    sided = Counter(
        "right" if read == label else "missed" if read == "neutral" else "reversed"
        for read, label in pairs
        if label != "neutral"
    )
    invented = sum(read != label for read, label in pairs if label == "neutral")
    return f"| {name} | {sided['right']} | {sided['missed']} | {sided['reversed']} | {invented} |"


def main(name, url):
    texts, questions, labels = zip(*load(Path(__file__).with_name("implicit.txt")), strict=True)
    readings = read_stances(list(zip(texts, questions, strict=True)))
    mentions = [
        Mention(Post(0, "news", "", text), question, 1.0, reading.stance, reading.odds)
        for text, question, reading in sorted(zip(texts, questions, readings, strict=True))
    ]
    # In the file's order, a model could tell a label from its place.
    labels = [label for _, label in sorted(zip(texts, labels, strict=True))]
    llm = LlmSettings(name=name, url=url, roles=["reader"], timeout=600)
    with passing_gateway(llm, SpendingSettings(concurrency=1)) as gateway:
        again = reread(gateway, mentions, {each: Market(each, each) for each in questions})
    print(dict(Counter(labels)), f"failed batches: {gateway.unanswered}")
    print("| Reader | Sided: right | Missed | Reversed | Neutral: given a side |")
    print("| --- | --- | --- | --- | --- |")
    print(row("Built-in", mentions, labels))
    print(row(f"Built-in, then {name}", again, labels))


if __name__ == "__main__":
    main(*sys.argv[1:])
