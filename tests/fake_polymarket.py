"""Polymarket's read APIs on loopback, with the habits that its docs describe."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from swarmdesk.core.times import iso
from swarmdesk.market.polymarket import client

CUT_OFF, HALF_JSON = "cut off", "half of the JSON"


def gamma_market(number, **fields):
    return {
        "id": str(number),
        "slug": f"bridge-{number}",
        "question": f"Will bridge {number} open in June?",
        "conditionId": f"0xc{number}",
        "outcomes": '["Yes", "No"]',
        "outcomePrices": '["0.4", "0.6"]',
        "clobTokenIds": json.dumps([token(number), token(number) + "0"]),
        "endDate": "2028-01-01T05:00:00Z",
        "active": True,
        "closed": False,
        "acceptingOrders": True,
        "feesEnabled": False,
        "feeType": None,
        "volumeNum": 1000.0 * number,
    } | fields


def without(record, *names):
    return {name: value for name, value in record.items() if name not in names}


def token(number):
    return str(10**76 + number)


def book(bids, asks, last="0.400"):
    def side(levels, reverse):  # the best price comes last
        return [{"price": str(p), "size": str(s)} for p, s in sorted(levels, reverse=reverse)]

    terms = {"last_trade_price": last, "tick_size": "0.01", "min_order_size": "5"}
    return {"bids": side(bids, False), "asks": side(asks, True)} | terms


class FakePolymarket:
    def __init__(self):
        self.markets, self.events, self.books, self.histories = {}, {}, {}, {}
        self.older_histories = None  # if set, the Data API is not there
        self.trades, self.comments = {}, {}  # by condition and by event, newest first
        self.feeds = {}  # a publisher's, by name, as bytes
        self.page_size = 100
        self.requests, self.statuses = [], []
        self.trouble = lambda path, query: None  # a status, (status, headers), or a way to cut

    def add(self, number, prices=(), **fields):
        self.markets[str(number)] = gamma_market(number, **fields)
        self.histories[token(number)] = [
            {"timestamp": time, "price": price, "resolution_seconds": width}
            for time, price, width in prices
        ]

    def trade(self, number, time, size, price=0.4, side="BUY", outcome="Yes", wallet="0xAA"):
        made = self.trades.setdefault(f"0xc{number}", [])
        row = {"timestamp": time, "size": size, "price": price, "side": side, "outcome": outcome}
        made.insert(0, row | {"proxy_wallet": wallet, "condition_id": f"0xc{number}"})

    def comment(self, event, time, body, **fields):
        made = self.comments.setdefault(str(event), [])
        row = {"id": str(len(made)), "body": body, "createdAt": iso(time), "userAddress": "0xbb"}
        made.insert(0, row | fields)

    def fail(self, *troubles):
        queue = list(troubles)
        self.trouble = lambda path, query: queue.pop(0) if queue else None

    def asked(self, path):
        return [query for each, query in self.requests if each == path]

    def answer(self, path, query):
        match path.strip("/").split("/"):
            case ["gamma", "markets", "keyset"]:
                return self._keyset(query)
            case ["gamma", "markets" | "events" as kind, "slug", slug]:
                records = getattr(self, kind).values()
                return next((each for each in records if each["slug"] == slug), None)
            case ["gamma", "markets", number] if number in self.markets:
                return without(self.markets[number], "events", "tags")
            case ["gamma", "events", number]:
                return self.events.get(number)
            case ["gamma", "tags", "slug", "politics"]:
                return {"id": "2", "slug": "politics"}
            case ["gamma", "public-search"]:
                hits = [each for each in self.events.values() if query["q"] in each["slug"]]
                return {"events": hits or None}
            case ["gamma", "comments", "keyset"]:
                assert query["parent_entity_type"] == "Event"
                made = self.comments.get(query["parent_entity_id"], [])
                page, cursor = self._page(made, query.get("after_cursor"))
                return {"comments": page} | ({"next_cursor": cursor} if cursor else {})
            case ["data", "v2", "trades"]:
                return self._data(self.trades.get(query["condition"], []), query)
            case ["feeds", name]:
                return self.feeds.get(name)
            case ["clob", "book"]:
                return self.books.get(query["token_id"])
            case ["clob", "prices-history"]:
                return {"history": self.older_histories.get(query["market"], [])}
            case ["data", "v2", "prices-history"] if self.older_histories is None:
                return self._history(query)
        return None

    def _keyset(self, query):
        assert "offset" not in query and int(query["limit"]) <= 100
        found = [
            each
            for each in self.markets.values()
            if each["closed"] == (query.get("closed") == "true")
            and each.get("version", "v1") in query.get("version", "v1")
            and query.get("end_date_min", "") <= each["endDate"] <= query.get("end_date_max", "9")
            and query.get("tag_id") in (None, *(tag["id"] for tag in each.get("tags", ())))
        ]
        order = float if query.get("order") == "volumeNum" else str
        found.sort(key=lambda each: order(each.get("volumeNum", 0)), reverse=True)
        if query.get("include_tag") != "true":
            found = [without(each, "tags") for each in found]
        page, cursor = self._page(found, query.get("after_cursor"))
        return {"markets": page} | ({"next_cursor": cursor} if cursor else {})

    def _history(self, query):
        assert ("interval" in query) != ("start" in query)
        points = self.histories.get(query["token_id"], [])
        if "start" in query:
            start, end, width = (int(query[name]) for name in ("start", "end", "bucket_seconds"))
            assert 0 < start < end <= start + 15 * 86_400
            fine = (each for each in points if each["resolution_seconds"] == width)
            ends = [
                each | {"timestamp": end - 1} for each in points if not each["resolution_seconds"]
            ]
            points = [each for each in fine if start <= each["timestamp"] < end] + ends[-1:]
        else:
            points = [each for each in points if not 0 < each["resolution_seconds"] < 10_800]
        return self._data(points, query)

    def _data(self, rows, query):
        page, cursor = self._page(rows, query.get("cursor"))
        return {"data": page, "pagination": {"has_more": bool(cursor), "next_cursor": cursor}}

    def _page(self, items, cursor):
        end = int(cursor or 0) + self.page_size
        return items[end - self.page_size : end], str(end) if end < len(items) else None


@contextmanager
def serving(fake):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            query = {name: " ".join(values) for name, values in parse_qs(url.query).items()}
            fake.requests.append((url.path, query))
            trouble, headers = fake.trouble(url.path, query), {}
            if isinstance(trouble, tuple):
                trouble, headers = trouble
            reply = fake.answer(url.path, query)
            status = trouble if isinstance(trouble, int) else 404 if reply is None else 200
            reply = reply if status == 200 else {"error": "no"}
            if isinstance(reply, bytes):
                headers = headers | {"ETag": f'"{hash(reply)}"'}
                if self.headers["If-None-Match"] == headers["ETag"]:
                    status, reply = 304, b""
            fake.statuses.append(status)
            body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            sent = body[: len(body) // 2] if trouble in (CUT_OFF, HALF_JSON) else body
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body if trouble == CUT_OFF else sent)))
            with suppress(ConnectionError):  # the reader has given up
                self.end_headers()
                self.wfile.write(sent)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        fake.address = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {
                f"SWARMDESK_{api.upper()}_URL": f"{fake.address}/{api}"
                for api in ("gamma", "clob", "data")
            }
        finally:
            server.shutdown()


@pytest.fixture(name="polymarket")
def polymarket_fixture(monkeypatch):
    """Import it into a test module, and every request goes to it without a wait."""
    monkeypatch.setattr(client, "FIRST_WAIT", 0)
    monkeypatch.setattr(client, "SPACING", dict.fromkeys(client.SPACING, 0))
    with serving(fake := FakePolymarket()) as variables:
        for name, url in variables.items():
            monkeypatch.setenv(name, url)
        yield fake
