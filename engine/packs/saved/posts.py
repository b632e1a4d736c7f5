"""A table of posts: the one reading that `import`, `opinion` and `ask` share."""

import logging
import re
from ast import literal_eval
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import column_key
from swarmdesk.core.times import Time
from swarmdesk.engine.packs.saved import roles
from swarmdesk.engine.packs.saved.roles import parsed
from swarmdesk.engine.packs.saved.sheet import (
    SAMPLE,
    Choices,
    Sheet,
    as_id,
    check_choices,
    listed,
    open_sheet,
)
from swarmdesk.feeds.importers import reddit
from swarmdesk.feeds.importers.dumps import is_dump, read_dump
from swarmdesk.feeds.importers.fields import unescaped

COLUMNS = (
    *("text", "full_text", "title", "time", "date", "timezone", "edited_at", "platform"),
    *("author", "community", "likes", "market_id"),
)
MOST_FROM_A_DUMP = 200_000

# Columns that only one platform's scrapers write.
_SIGNS = {
    "reddit": r"subreddit|selftext|commsnum|upvoteratio|createdutc|^linkid|^over18|flair|submitter",
    "twitter": r"retweet|tweet(id|url|link)|screenname|favou?ritecount|^inreplyto|^conversationid",
    "news": r"^headline|^publisher|^outlet|^urltoimage|^seendate",
    "polymarket": r"^parententity",
}
_SITES = {
    "reddit": r"https?://(\w+\.)?reddit\.com/|/r/\w+/",
    "twitter": r"https?://(x|twitter)\.com/",
}
_BLANK = ("", "nan", "none", "null", "n/a", "<na>")  # what pandas leaves of a missing text
_PROFILE = re.compile(
    r"""['"](?:username|screen_name)['"]: ['"](\w+)|^https?://(?:x|twitter)\.com/(\w+)$"""
)
_OUTLET = re.compile(r"""\{.{0,200}['"](?:name|title)['"]: (['"])(.{1,200}?)\1[,}]""")

log = logging.getLogger("swarmdesk")


class SavedPost(NamedTuple):
    """A row, in which anything may be missing."""

    text: str
    time: Time | None  # of its last edit, if it had one
    platform: str
    author: str
    community: str
    likes: int | None
    market_id: str
    undated_edit: bool = False


def read_saved_posts(
    path: Path, columns: Mapping[str, str] | None, timezone: str | None
) -> list[SavedPost]:
    """A post for each row, for a command that needs only texts. It logs how it read them."""
    choices = Choices.of(columns, timezone, COLUMNS)
    if path.is_file() and is_dump(path):
        check_choices(choices, [])
        return _from_dump(path)
    sheet = open_sheet(path, choices)
    take_posts(sheet)
    check_choices(sheet.choices, [sheet])
    if "text" not in sheet.taken:
        raise InputError(
            f"{path}: There is no column text, only {listed(sheet.names)}. Name the one that holds "
            "the posts with --column text=NAME."
        )
    platform = platform_of(sheet)
    for ours in ("time", "edited_at"):  # a guess must not cost the user a reading of the texts
        if sheet.taken.get(ours, ours).casefold() != ours and not sheet.given(ours):
            try:
                _edits(sheet, sheet.table) if ours == "edited_at" else sheet.times(
                    sheet.table, ours
                )
            except InputError as error:
                sheet.notes.append(f"{error} So that column is ignored.")
                del sheet.taken[ours]
    read = sheet.read_as(f"posts from {platform}" if platform else "posts")
    posts = posts_of(sheet, sheet.table, platform)
    if read.ignored or any(ours != theirs for ours, theirs in read.taken.items()):
        log.info("%s", read)
    for note in sheet.notes:
        log.warning("%s", note)
    return posts


def _from_dump(path: Path) -> list[SavedPost]:
    skipped = Counter[str]()
    posts = list(islice(read_dump(path, skipped, False, lambda done: None), MOST_FROM_A_DUMP + 1))
    if len(posts) > MOST_FROM_A_DUMP:
        raise InputError(f"{path} has over {MOST_FROM_A_DUMP:,} posts. Narrow it with `import`.")
    for reason, count in skipped.items():
        log.info("Skipped %s: %d.", reason, count)
    return [
        SavedPost(each.text, each.known_at, each.platform, each.author, each.community, None, "")
        for each in posts
    ]


def take_posts(sheet: Sheet) -> None:
    comments = [name for name in sheet.candidates(roles.TEXT) if _is_a_comments(name)]
    if any(roles.TEXT.fits(sheet.sample(name)) for name in comments):
        sheet.subject = parsed(comments[0]).subject
    if text := sheet.take("text", roles.TEXT):
        _take_title(sheet, text)
        if sheet.given("full_text") or not sheet.given("text"):
            # Beside a body, selftext shows Reddit's posts and comments in one file.
            sheet.take("full_text", roles.SELFTEXT if column_key(text) == "body" else roles.UNCUT)
            _name_other_texts(sheet, text)
    else:
        text = sheet.take("text", roles.TITLE) or sheet.take("text", roles.SUMMARY)
    sheet.subject = parsed(text).subject
    sheet.take_time(roles.POSTED)
    sheet.take("edited_at", roles.EDITED)
    sheet.take("platform", roles.PLATFORM)
    by_app = platform_of(sheet) == "twitter" and "platform" not in sheet.taken
    sheet.take("author", roles.AUTHOR if by_app else roles.AUTHOR_OR_SOURCE)
    sheet.take("community", roles.COMMUNITY)
    sheet.take("likes", roles.LIKES)
    sheet.take("market_id", roles.OUR_MARKET)


def platform_of(sheet: Sheet) -> str:
    """The one that the file's columns or links give away, if any."""
    keys = [parsed(name).keys[0] for name in sheet.names]
    found = [name for name, sign in _SIGNS.items() if any(re.search(sign, key) for key in keys)]
    links = [name for name in sheet.table.cells if re.search("url|link", name, re.IGNORECASE)]
    found = found or [
        platform
        for platform, site in _SITES.items()
        for name in links
        if (values := sheet.sample(name)) and all(re.match(site, each) for each in values)
    ]
    found = found or ["reddit"] * (
        "score" in keys and not {"numcomments", "parentid"}.isdisjoint(keys)
    )
    return found[0] if len(set(found)) == 1 else ""


def posts_of(sheet: Sheet, table: Table, platform: str, *, likes: bool = True) -> list[SavedPost]:
    """`platform` is that of the rows that name none."""

    def column(ours: str) -> Sequence[str]:
        return table.cells[sheet.taken[ours]] if ours in sheet.taken else [""] * len(table)

    places = [normalize("NFKC", name).casefold().rstrip(".") for name in column("platform")]
    places = ["twitter" if name == "x" else name or platform for name in places]
    bodies = (
        body if whole.casefold() in _BLANK else whole
        for body, whole in zip(column("text"), column("full_text"), strict=True)
    )
    edits = _edits(sheet, table)
    pairs = zip(sheet.times(table, "time"), edits, strict=True)
    times = [
        max(time, edit) if time is not None and edit is not None else time for time, edit in pairs
    ]
    counted = likes and "likes" in sheet.taken
    rows = zip(
        map(_words, column("title"), bodies, places),
        times,
        places,
        map(_author, column("author")),
        (name.removeprefix("r/") for name in column("community")),
        table.counts(sheet.taken["likes"]) if counted else [None] * len(table),
        map(as_id, column("market_id")),
        (cell.casefold() == "true" for cell in column("edited_at")),
        strict=True,
    )
    return [SavedPost(*row) for row in rows]


def _is_a_comments(name: str) -> bool:
    return parsed(name).words[0] in ("comment", "comments", "reply")


def _take_title(sheet: Sheet, text: str) -> None:
    """Beside a comment, a title is the thread's, and not its author's view."""
    chosen = sheet.given("title")
    if not chosen and (sheet.given("text") or _is_a_comments(text)):
        return
    if (title := sheet.take("title", roles.TITLE)) and not chosen:
        pairs = {*zip(*(sheet.table.cells[name][:SAMPLE] for name in (title, text)), strict=True)}
        titles = [each for each, _ in pairs if each not in ("", "Comment")]
        threads = parsed(title).subject not in ("", parsed(text).subject)
        if threads or 2 * len(set(titles)) <= len(titles) > 0:
            del sheet.taken["title"]


def _name_other_texts(sheet: Sheet, text: str) -> None:
    """A scraper of pages may save a post's heading as its text, and its words beside that."""
    for other in sheet.candidates(roles.TEXT._replace(like="")):
        pairs = zip(sheet.table.cells[text][:SAMPLE], sheet.table.cells[other], strict=False)
        alike = [a.split()[0] in b or b.split()[0] in a for a, b in pairs if a and b]
        spare = other not in sheet.taken.values() and parsed(other).subject == parsed(text).subject
        if spare and alike and not any(alike) and roles.TEXT.fits(sheet.sample(other)):
            sheet.note(f"{text} and {other} both hold text. --column text={other} takes the other.")


def _edits(sheet: Sheet, table: Table) -> list[Time | None]:
    """Reddit writes False for a post that was not edited, and once wrote True for one that was."""
    if not (name := sheet.taken.get("edited_at")):
        return [None] * len(table)
    flags = ("true", "false", "0", "0.0")
    dated = ["" if cell.casefold() in flags else cell for cell in table.cells[name]]
    return sheet.times(replace(table, cells={name: dated}), "edited_at")


def _words(title: str, body: str, platform: str) -> str:
    title, body = (_decoded(each).replace("\xa0", " ") for each in (title, body))
    if title.casefold() in _BLANK or title == "Comment" or body.startswith(title):
        title = ""  # scrapers of Reddit give every comment that title
    elif body.casefold() in _BLANK:
        body = ""
    own = reddit.own_words(title, body)
    if platform == "reddit" or (own and not platform):  # elsewhere, > begins a writer's own line
        return own
    return reddit.own_words(title, body, quotations=False)


def _decoded(text: str) -> str:
    """Scripts written for Python 2 save `b'...'` under Python 3."""
    if text[:2] in ("b'", 'b"') and text[-1] == text[1] and text.isascii():
        with suppress(ValueError, SyntaxError, AttributeError):
            return unescaped(literal_eval(text).decode())
    return unescaped(text)


def _author(cell: str) -> str:
    if found := _PROFILE.search(cell):
        return found[1] or found[2]
    if found := _OUTLET.match(cell):
        return found[2]
    rounded = re.fullmatch(r"\d[.,]\d{1,5}E\+\d\d", cell)  # by a spreadsheet: many ids become one
    return "" if rounded or cell.casefold() in _BLANK else reddit.unless_gone(as_id(cell))
