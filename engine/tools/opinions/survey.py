"""What a body of posts says about a question, in all and by group."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from swarmdesk.agents.models.gateway import passing_gateway
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.engine.config.layers import combine, user_layers
from swarmdesk.engine.config.questions import check_question
from swarmdesk.engine.packs.layout import POSTS
from swarmdesk.engine.packs.saved.posts import read_saved_posts
from swarmdesk.engine.tools.opinions.posts import ReadPost, read_posts, write_posts
from swarmdesk.feeds.stance import Label

MIN_RELEVANCE = 0.25
MAX_POSTS = 200_000
TOP = 5

Copies = list[ReadPost]  # a post and its near-duplicates


class Tally(BaseModel, frozen=True):
    """Of relevant posts, with near-duplicates counted once."""

    posts: int
    labels: dict[Label, int]
    lean: float | None  # −1 to 1: (for − against) / (for + against); None if none takes a side
    lean_interval: tuple[float, float] | None  # 95%, were the posts drawn independently


class Voice(BaseModel, frozen=True):
    post: ReadPost
    copies: int  # itself among them
    likes: int  # of all the copies
    influence: float


class Opinion(BaseModel, frozen=True):
    """Where a set of posts stands on a question."""

    question: str
    posts: int
    relevant: int
    duplicates: int  # among the relevant
    overall: Tally
    by_day: dict[str, Tally]
    by_platform: dict[str, Tally]
    by_community: dict[str, Tally]
    top_for: list[Voice]
    top_against: list[Voice]


def opinion(
    posts: str | Path,
    question: str,
    *,
    out: str | Path | None = None,
    min_relevance: float = MIN_RELEVANCE,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
) -> Opinion:
    """Read a table of posts, or a pack's. `out` gets a row for each post, relevant or not."""
    path = Path(posts)
    if path.is_dir():
        path = POSTS.find(path) or path / POSTS.file
    question = check_question(question)
    if not 0 <= min_relevance <= 1:
        raise InputError(f"--min-relevance lies between 0 and 1, not {min_relevance}.")
    if out is not None:
        _check_target(Path(out), path)
    settings = combine(user_layers(configs, overrides, None, None))
    if settings.llm.seated and "reader" not in settings.llm.cast():
        raise InputError("Only a model with the role `reader` reads posts: set llm.roles=reader.")
    saved = read_saved_posts(path, columns, timezone)
    if not any(each.text for each in saved):
        raise InputError(f"{path} has no posts: there is no text under its header.")
    if len(saved) > MAX_POSTS:
        raise InputError(f"{path} has {len(saved):,} posts, over the limit of {MAX_POSTS:,}.")
    embedding = partial(progress or silent, "Embedding texts")
    with passing_gateway(settings.llm, settings.spending) as gateway:
        read = read_posts(saved, question, gateway, min_relevance, embedding)
    if gateway.failure:
        raise InputError(gateway.failure)
    if out is not None:
        write_posts(read, Path(out))
    relevant = [post for post in read if post.text and post.relevance >= min_relevance]
    folded = _fold(relevant)
    return Opinion(
        question=question,
        posts=len(read),
        relevant=len(relevant),
        duplicates=len(relevant) - len(folded),
        overall=_tally(relevant),
        by_day=_grouped(relevant, lambda post: (post.time or "")[:10]),
        by_platform=_grouped(relevant, lambda post: post.platform),
        by_community=_grouped(relevant, lambda post: post.community),
        top_for=_most_influential(folded, "for"),
        top_against=_most_influential(folded, "against"),
    )


def _check_target(out: Path, source: Path) -> None:
    """Before the reading, which may take minutes."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: --out takes a file, in a folder that exists.")
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"--out would overwrite the posts in {source}. Give it another file.")


def _fold(posts: Sequence[ReadPost]) -> list[Copies]:
    folded = defaultdict(list)
    for post in posts:
        folded[post.duplicate_of or post.number].append(post)
    return list(folded.values())


def _tally(posts: Sequence[ReadPost]) -> Tally:
    from scipy.stats import binomtest  # slow to import

    counts = Counter(copies[0].label for copies in _fold(posts))
    sided, lean, interval = counts["for"] + counts["against"], None, None
    if sided:
        low, high = binomtest(counts["for"], sided).proportion_ci(method="wilson")
        lean = round(2 * counts["for"] / sided - 1, 4)
        interval = round(2 * low - 1, 4), round(2 * high - 1, 4)
    labels = {"for": counts["for"], "against": counts["against"], "neutral": counts["neutral"]}
    return Tally(posts=counts.total(), labels=labels, lean=lean, lean_interval=interval)


def _grouped(posts: Sequence[ReadPost], key: Callable[[ReadPost], str]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for post in posts:
        groups[key(post)].append(post)
    return {name: _tally(groups[name]) for name in sorted(groups) if name}


def _most_influential(folded: Sequence[Copies], label: Label) -> list[Voice]:
    voices = [_voice(copies) for copies in folded if copies[0].label == label]
    return sorted(voices, key=lambda voice: -voice.influence)[:TOP]


def _voice(copies: Copies) -> Voice:
    post = max(copies, key=lambda each: each.likes or 0)
    likes = sum(max(0, each.likes or 0) for each in copies)
    influence = post.relevance * abs(post.stance) * (1 + math.log(likes + len(copies)))
    return Voice(post=post, copies=len(copies), likes=likes, influence=round(influence, 4))
