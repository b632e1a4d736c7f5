import csv
import re
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from swarmdesk import engine
from swarmdesk.report.dashboard import serving

PATIENCE_MS = 60_000
QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
MARKUP = """<img src=x onerror="document.title='broken'"></script><b>$x$</b> &amp;"""


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_pack(folder):
    """Two markets, of which one resolves. A confident signal makes the desk trade both."""
    markets = {f"a/b?c#{MARKUP}": f"Will the bridge open? {MARKUP}", "ferry": "Will the ferry run?"}
    bridge, days = next(iter(markets)), [f"2025-06-{day:02}T00:00:00Z" for day in range(1, 10)]
    write_csv(
        folder / "markets.csv",
        [
            ("market_id", "question", "description", "closes_at", "resolved_at", "outcome"),
            (bridge, markets[bridge], MARKUP, days[6], days[6], "yes"),
            ("ferry", markets["ferry"], "", "", "", ""),
        ],
    )
    prices = [(bridge, day, 0.4) for day in days[:6]] + [("ferry", day, 0.5) for day in days]
    write_csv(folder / "prices.csv", [("market_id", "time", "price"), *prices])
    signals = [(day, market, "mine", 0.95) for market, day, _ in prices]
    write_csv(folder / "signals.csv", [("time", "market_id", "name", "probability"), *signals])
    text = f"{MARKUP} I put the chance at 5%."
    write_csv(
        folder / "posts.csv",
        [
            ("time", "platform", "author", "text", "community", "likes", "market_id"),
            (days[1], "twitter", MARKUP, text, "", 9, bridge),
            (days[2], "reddit", "someone", "Nice weather.", MARKUP, 1, bridge),
        ],
    )
    return bridge


@pytest.fixture(scope="package")
def _played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    bridge = write_pack(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWARMDESK_HOME", str(folder / "home"))
        for server in ("SWARMDESK_DATABASE_URL", "SWARMDESK_CHROMA_URL"):
            patch.delenv(server, raising=False)
        return SimpleNamespace(
            home=folder / "home",
            bridge=bridge,
            markup=MARKUP,
            marked=engine.backtest(folder, agents=60),
            simulated=engine.simulate("rumour-mill", agents=200, ticks=24),
        )


@pytest.fixture
def played(_played, home):
    """A home with a small simulated run, and a backtest whose every text holds markup."""
    shutil.copytree(_played.home, home, dirs_exist_ok=True)
    return _played


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def faults():
    """Console errors and outside requests, any of which fails a test."""
    return []


@pytest.fixture
def page(browser, faults):
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: _stop(route, faults))
    yield page
    page.close()
    assert faults == []


def _stop(route, faults):
    faults.append(route.request.url)
    route.abort()


@pytest.fixture
def dashboard(page):
    with serving("127.0.0.1", 0, None) as address:
        yield address
        page.goto("about:blank")  # or its next refresh would fail
