"""A table of posts, each read against a question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.reader import reread
from swarmdesk.core.embeddings import embed
from swarmdesk.core.tables import write_table
from swarmdesk.core.times import iso
from swarmdesk.engine.packs.saved.posts import SavedPost
from swarmdesk.engine.tools.opinions.duplicates import originals
from swarmdesk.feeds.matching import relevance
from swarmdesk.feeds.posts import Mention, Post
from swarmdesk.feeds.stance import Label, label_of, read_stances
from swarmdesk.market.markets import Market

COLUMNS = (
    "text",
    "relevance",
    "stance",
    "label",
    "time",
    "platform",
    "community",
    "author",
    "likes",
    "duplicate_of",
)


@dataclass(frozen=True, slots=True)
class ReadPost:
    number: int  # its place in the file, from 1
    text: str
    relevance: float
    stance: float
    label: Label
    time: str | None
    platform: str
    community: str
    author: str
    likes: int | None
    duplicate_of: int | None  # the number of the first post that says the same


def read_posts(
    saved: Sequence[SavedPost],
    question: str,
    gateway: Gateway,
    min_relevance: float,
    on_progress: Callable[[int, int], None],
) -> list[ReadPost]:
    texts = [each.text for each in saved]
    vectors = embed([*texts, question], on_progress)
    cosines = (vectors[:-1] @ vectors[-1]).tolist()
    readings = read_stances([(text, question) for text in texts])
    fits = [
        round(relevance(cosine), 4) * bool(text)
        for text, cosine in zip(texts, cosines, strict=True)
    ]
    asked = {
        index: Mention(Post(0, "news", "", texts[index]), "", fit, reading.stance, reading.odds)
        for index, (fit, reading) in enumerate(zip(fits, readings, strict=True))
        if gateway.settings.seated and texts[index] and fit >= min_relevance
    }
    again = reread(gateway, list(asked.values()), {"": Market("", question)})
    by_model = {index: each.stance for index, each in zip(asked, again, strict=True)}
    stances = [  # never −0.0
        round(by_model.get(index, reading.stance), 4) + 0.0
        for index, reading in enumerate(readings)
    ]
    labels = [label_of(stance) for stance in stances]
    firsts = originals(texts, vectors, labels)
    return [
        ReadPost(
            number=index + 1,
            text=row.text,
            relevance=fits[index],
            stance=stances[index],
            label=labels[index],
            time=None if row.time is None else iso(row.time),
            platform=row.platform,
            community=row.community,
            author=row.author,
            likes=row.likes,
            duplicate_of=None if firsts[index] == index else firsts[index] + 1,
        )
        for index, row in enumerate(saved)
    ]


def write_posts(posts: Sequence[ReadPost], path: Path) -> None:
    write_table(path, COLUMNS, ([getattr(post, name) for name in COLUMNS] for post in posts))
