"""The stored posts, a page at a time."""

from pydantic import BaseModel
from sqlmodel import Session, col, select

from swarmdesk.core.database import database
from swarmdesk.core.times import iso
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
    query = select(PostRow).filter_by(run=run.number).order_by(col(PostRow.number).desc())
    if platform:
        query = query.filter_by(platform=platform)
    if before is not None:
        query = query.where(col(PostRow.number) < before)
    with Session(database()) as session:
        rows = session.exec(query.limit(limit + 1)).all()
    return Feed(
        posts=[view_post(row) for row in rows[:limit]],
        before=rows[limit - 1].number if len(rows) > limit else None,
    )


def view_post(post: Post | PostRow) -> PostView:
    names = PostView.model_fields.keys() - {"time"}
    return PostView(time=iso(post.known_at), **{name: getattr(post, name) for name in names})
