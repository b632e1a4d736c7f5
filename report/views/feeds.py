"""The stored posts, a page at a time."""

from pydantic import BaseModel
from sqlmodel import Session, col, select

from swarmdesk.core.database import database
from swarmdesk.core.times import iso
from swarmdesk.engine.store import blocks, reader
from swarmdesk.engine.store.tables import PostRow, RunRow
from swarmdesk.feeds.posts import Platform, Post


class PostView(BaseModel, frozen=True):
    time: str
    platform: str
    author: str
    text: str
    community: str
    likes: int
    market_id: str  # empty if it was matched to markets by meaning
    origin: str


class Feed(BaseModel, frozen=True):
    posts: list[PostView]  # newest first
    before: int | None  # asks for the next page, if there is one


def read_feed(run: RunRow, platform: Platform | None, limit: int, before: int | None) -> Feed:
    if blocks.holds(run, PostRow):
        numbered = list(enumerate(reader.items(Post, PostRow, run), 1))[: before and before - 1]
        rows = [each for each in reversed(numbered) if platform in (None, each[1].platform)]
    else:
        query = select(PostRow).filter_by(run=run.number).order_by(col(PostRow.number).desc())
        query = query.filter_by(platform=platform) if platform else query
        query = query if before is None else query.where(col(PostRow.number) < before)
        with Session(database()) as session:
            found = session.exec(query.limit(limit + 1))
            rows = [
                (row.number or 0, Post(**row.model_dump(exclude={"run", "number"})))
                for row in found
            ]
    return Feed(
        posts=[view_post(post) for _, post in rows[:limit]],
        before=rows[limit - 1][0] if len(rows) > limit else None,
    )


def view_post(post: Post) -> PostView:
    names = PostView.model_fields.keys() - {"time"}
    return PostView(time=iso(post.known_at), **{name: getattr(post, name) for name in names})
