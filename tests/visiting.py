"""A pack of any text, and reading a report and the dashboard without a browser."""

import base64
import gzip
import html
import json
import re
from collections import Counter
from functools import cache

import polars as pl
from fastapi.testclient import TestClient

from swarmdesk import engine
from swarmdesk.report.dashboard.app import create_app
from swarmdesk.report.document import write_report
from swarmdesk.report.wording import signed_money

LINK = re.compile(r'<a [^>]*?href="(.*?)"')
NAME = re.compile(r"(/(?:markets|decisions|lessons|compare)/)[^/?]+|\?.*")
FIELDS = (
    *("market_id", "question", "description", "category", "event_id", "venue"),
    *("author", "text", "community", "name", "note"),
)
DAYS = [f"2025-06-0{day}T00:00:00Z" for day in range(1, 7)]


def pack_of(texts):
    """One market, traded, posted on and resolved. A cell gets letters, since none may be blank."""
    cells = {field: f"a{text}z" for field, text in texts.items()}

    def frame(fields, **columns):
        return pl.DataFrame(columns).with_columns(**{each: pl.lit(cells[each]) for each in fields})

    cells["text"] += " I put the chance at 95%."
    posted = {"time": DAYS[1:3], "platform": ["twitter", "reddit"], "likes": [50, 50]}
    return {
        "markets": frame(FIELDS[:6], resolved_at=[DAYS[-1]], outcome=["no"]),
        "prices": frame(["market_id"], time=DAYS[:-1], price=[0.4] * 5),
        "posts": frame(["market_id", "author", "text", "community"], **posted),
        "signals": frame(["market_id", "name"], time=DAYS[:1], probability=[0.95]),
        "provenance": frame(["note"], origin=["real"]),
    }


@cache  # building the routes takes longer than most tests
def visitor(host="127.0.0.1", token=None):
    return TestClient(create_app(host, token), base_url="http://localhost")


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def shown(path):
    reply = visitor().get(path)
    assert reply.status_code == 200, path
    return words(reply.text)


def report_pages(run, out, other=None):
    """By path. The first page comes first."""
    text = write_report(run, out, other).path.read_text("utf-8")
    pages = dict(re.findall(r'<main[^>]*data-page="(.*?)">(.*)</main>', text, re.S))
    for packed in re.findall(r'data-pages=".*?">(.*?)</script>', text):
        pages |= json.loads(gzip.decompress(base64.b64decode(packed)))
    return pages


def assert_links_lead_somewhere(pages):
    links = {link for page in pages.values() for link in LINK.findall(page)}
    assert all(link.startswith("#/") for link in links)
    assert {link[1:].partition("@")[0] for link in links} <= pages.keys()
    for link in (link[1:] for link in links if "@" in link):
        assert f'id="{link}"' in pages[link.partition("@")[0]]


def crawl(*starts, each=2):
    """The dashboard's pages that links lead to, a few of each kind. All must answer."""
    pages, waiting, kinds = {}, list(starts or ["/"]), Counter()
    for path in waiting:
        reply = visitor().get(path)
        assert reply.status_code == 200, path
        pages[path] = reply.text
        for link in LINK.findall(reply.text):
            link = html.unescape(link).partition("#")[0]
            link = path.partition("?")[0] + link if link.startswith("?") else link
            kind = NAME.sub(lambda found: found[1] or "?", link)
            if link and link not in waiting and kinds[kind] < each:
                kinds[kind] += 1
                waiting.append(link)
    return pages


def both_show(run_id, out):
    """The words of the dashboard and of the report, once their links and figures are checked."""
    run, base = engine.get_run(run_id), f"/runs/{run_id}"
    served, written = crawl(), report_pages(run_id, out)
    assert_links_lead_somewhere(written)
    assert signed_money(run.pnl) in words(served["/"])
    for pages in (served, written):
        profit = run.evaluation.profit
        assert f"Realised {signed_money(profit.realised)}" in words(pages[base])
        assert f"Unrealised {signed_money(profit.open)}" in words(pages[base])
        assert f" {run.decisions:,} decision" in words(pages[base])
        assert any(path.startswith(f"{base}/decisions/") for path in pages)
    return [words(" ".join(pages.values())) for pages in (served, written)]
