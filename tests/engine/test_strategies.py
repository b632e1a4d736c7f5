import gc
import json
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np
import pytest
from builders import T0, one_market, read_csv, work_next_slot
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401

from swarmdesk import engine
from swarmdesk.agents.trading import strategies
from swarmdesk.core.database import database
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.runs.retention import BULK, prune_run
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.strategies import kept_for
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE, micros
from swarmdesk.report.document import write_report

ALONE = {"run.baselines": False}
FREE = ALONE | {"venue.spread": 0, "venue.impact": 0}
COUNTING = """
def count(ctx, stake=10):
    ctx.state["ticks"] = ctx.state.get("ticks", 0) + 1
    for market in ctx.markets:
        if ctx.state["ticks"] == 4:
            {}
        ctx.buy(market, "yes", shares=stake * ctx.state["ticks"])
"""


@pytest.fixture
def run(tmp_path):
    def run(pack, strategy, overrides=FREE, **options):
        write_pack(pack, tmp_path / "pack")
        return engine.backtest(tmp_path / "pack", strategy=strategy, overrides=overrides, **options)

    return run


def fills(summary):
    rows = reader.rows(tables.FillRow, reader.find_run(summary.run_id))
    return [(row.market_id, row.side, row.token, row.shares / ONE, row.cash / ONE) for row in rows]


def event(volume=None, late=0):
    prices = {"a": 0.60, "b": 0.40, "c": 0.15}
    quotes = [
        Quote(name, T0, *(micros(price + step) for step in (0, -0.01, 0.01)))
        for name, price in prices.items()
    ]
    quotes[2] = replace(quotes[2], volume=volume, known_at=T0 + late)
    return Pack(
        tuple(
            Market(n, f"Will {n} win?", event_id="e", fee_rate=0, exclusive=True) for n in prices
        ),
        tuple(quotes),
        tuple(Resolution(name, T0 + 3 * DAY, ONE * (name == "b")) for name in prices),
    )


def test_fade_makes_what_its_fills_add_up_to(tmp_path):
    summary = engine.backtest("sample", strategy="fade", params={"below": 0.3, "stake": 35})
    engine.export_run(summary.run_id, tmp_path)
    outcomes = {row["market_id"]: row["outcome"] for row in read_csv(tmp_path / "markets.csv")}
    bought = read_csv(tmp_path / "fills.csv")
    costs = [float(row["shares"]) * float(row["price"]) + float(row["fee"]) for row in bought]
    paid = sum(float(row["shares"]) for row in bought if outcomes[row["market_id"]] == "no")
    assert summary.pnl == pytest.approx(paid - sum(costs), abs=1e-4)
    assert len(bought) > 30 and all(34.98 < cost <= 35 for cost in costs)
    assert (summary.skill, summary.lessons, summary.agent_rounds) == (None, 0, 0)
    assert "buy" in engine.explain(summary.run_id).ruling


def test_a_basket_earns_twelve_cents_a_set(run):
    summary = run(event(), "arbitrage")
    assert [(name, cash) for name, *_, cash in fills(summary)] == [("a", 41), ("b", 61), ("c", 86)]
    assert summary.pnl == 12


def test_a_basket_buys_nothing_when_one_leg_cannot_fill(run):
    summary = run(event(volume=micros(50)), "arbitrage")
    assert (summary.trades, summary.pnl, summary.decisions) == (0, 0, 0)
    assert summary.refusals == {"together: too little is on offer within a limit": 3}


def test_a_basket_that_is_affordable_only_leg_by_leg_is_refused(run):
    summary = run(event(), "arbitrage", FREE | {"desk.bankroll": 150})
    assert (summary.trades, summary.refusals) == (0, {"together: not enough cash": 3})


def test_a_basket_waits_until_no_leg_is_older_than_another(run):
    pack = event(late=HOUR)
    assert run(pack, "arbitrage").trades == 0
    again = [replace(quote, known_at=T0 + DAY + HOUR) for quote in pack.quotes[:2]]

    def once(ctx):
        if not ctx.state and len(ctx.open_markets) == 3:
            ctx.state["sent"] = True
            with ctx.together():
                for market in ctx.open_markets:
                    ctx.buy(market, "no", shares=100)

    assert run(replace(pack, quotes=(*pack.quotes, *again)), once).pnl == 12


def test_a_stop_loss_sells_once(run):
    pack = one_market([0.40, 0.50, 0.46, 0.41, 0.30, 0.60])
    summary = run(pack, "momentum", params={"quotes": 1, "stake": 50})
    assert fills(summary) == [("m", "buy", "yes", 100, 50), ("m", "sell", "yes", 100, 41)]


def test_a_limit_order_rests_until_the_price_passes_it_or_it_is_cancelled(run):
    def bid(ctx, cancel_on):
        ctx.state["day"] = day = ctx.state.get("day", 0) + 1
        if day == 1:
            ctx.buy(ctx.markets[0], "YES", dollars=45, limit=0.45)
        if day == cancel_on:
            ctx.cancel(ctx.markets[0])

    pack = one_market([0.5, 0.45, 0.4])
    assert fills(run(pack, bid, params={"cancel_on": 3})) == [("m", "buy", "yes", 100, 45)]
    assert fills(run(pack, bid, params={"cancel_on": 2})) == []


def test_an_order_on_a_signal_waits_for_a_quote_that_could_have_seen_it(run):
    quotes = [
        Quote("m", T0 + hours * HOUR, micros(p)) for hours, p in ((0, 0.5), (1, 0.5), (30, 0.52))
    ]
    signal = Signal("m", T0 + 2 * HOUR, "2024", 0.9)
    pack = Pack((Market("m", "Will it?"),), tuple(quotes), signals=(signal,))
    ((*_, shares, cash),) = fills(run(pack, "signal", FREE | {"strategy.params.name": "2024"}))
    assert cash / shares == pytest.approx(0.52) and cash <= 20


def test_bad_orders_are_refused_and_counted(run):
    def wild(ctx):
        (market,) = ctx.markets
        for dollars in (-5, 0, float("nan"), float("inf"), 1e9):
            ctx.buy(market, "yes", dollars=dollars)
        ctx.buy(market, "no", shares=1e30, limit=0.9)
        ctx.buy(market, "no", shares=5, limit=float("nan"))
        ctx.sell(market)

    summary = run(one_market([0.5]), wild)
    assert (summary.trades, summary.status) == (0, "done")
    assert summary.refusals == {
        "its size is not a number above zero": 4,
        "not enough cash": 2,
        "a limit lies between 0 and 1": 1,
        "nothing is held": 1,
    }


@pytest.mark.parametrize(
    ("last", "token", "reason"),
    [
        ({"price": 500}, "no", "NO costs $1 after the spread, which is all that it can pay"),
        ({"price": 500}, None, "YES has no bid above $0 after the spread"),
        ({"price": 500_000, "volume": 0}, "no", "the quote has no depth left"),
    ],
)
def test_an_order_that_finds_no_offer_says_why(run, last, token, reason):
    def late(ctx):
        (market,) = ctx.markets
        if not market.position:
            ctx.buy(market, "yes", shares=10)
        elif token:
            ctx.buy(market, token, dollars=20)
        else:
            ctx.sell(market)

    pack = one_market([0.5])
    pack = replace(pack, quotes=(*pack.quotes, Quote("m", T0 + DAY, **last)))
    assert run(pack, late, ALONE).refusals == {reason: 1}


def test_both_tokens_can_be_held_and_are_sold_together(run):
    seen = []

    def straddle(ctx):
        (market,) = ctx.markets
        if market.position:
            ctx.sell(market)
        else:
            ctx.buy(market, "yes", shares=10)
            ctx.buy(market, "no", shares=30)
        seen.append((market.position, ctx.cash, ctx.equity))

    assert run(one_market([0.25, 0.5]), straddle).pnl == -5
    assert seen == [(("no", 30, 0.75), 9_975, 10_000), (None, 9_995, 9_995)]


def test_a_forecast_is_scored_and_trades_nothing(run):
    pack = one_market([0.5, 0.5], resolutions=(Resolution("m", T0 + 2 * DAY, ONE),))
    summary = run(pack, lambda ctx: [ctx.forecast(market, 0.75) for market in ctx.markets])
    assert (summary.decisions, summary.trades, summary.brier, summary.skill) == (2, 0, 0.0625, 0.75)


def reachable(root):
    """All the data that can be got at from an object, by any attribute or item."""
    found, waiting = {}, [root]
    while waiting:
        item = waiting.pop()
        if id(item) not in found and not isinstance(item, type | ModuleType | FunctionType):
            found[id(item)] = item
            waiting += [*gc.get_referents(item), *[getattr(item, "base", None)]]
    return list(found.values())


def test_a_strategy_sees_nothing_later_and_changes_nothing(run):
    def snoop(ctx, wreck):
        for market in ctx.open_markets:
            shown = [market.history, market.posts, market.signals, market.siblings, ctx.markets]
            shown += [ctx.markets.price, ctx.open_markets.bid, market.siblings.ask, market.bid]
            shown += [ctx.desk(market), ctx.together(), market, ctx, ctx.equity, market.closes_at]
            parts = reachable(shown)
            assert not [each for each in parts if isinstance(each, Market | Resolution | Post)]
            seen.append((ctx.now, sorted(str(each) for each in parts if " at 0x" not in str(each))))
            for array in (each for each in parts if wreck and isinstance(each, np.ndarray)):
                if array.flags.writeable:
                    array[...] = 0
            with pytest.raises(ValueError, match="WRITEABLE"):
                market.history.flags.writeable = True
            if not market.position:
                ctx.buy(market.market_id, "yes", dollars=5)
            market.price, market.question = 0.999, market.question

    def pack(later, outcome):
        posts = [
            Post(T0 + day * DAY, "news", "wire", f"At {p}", market_id="m")
            for day, p in ((1, 0), (3, later))
        ]
        return one_market(
            [0.4, 0.45, 0.5, later],
            posts=tuple(posts),
            signals=(Signal("m", T0 + 3 * DAY, "tip", later),),
            resolutions=(Resolution("m", T0 + 4 * DAY, outcome),),
        )

    views, runs = [], []
    for made, wreck in ((pack(0.9, ONE), False), (pack(0.1, 0), False), (pack(0.9, ONE), True)):
        seen = []
        runs.append(run(made, snoop, {"crowd.agents": 10}, params={"wreck": wreck}))
        views.append(
            [(now, [part for part in parts if runs[-1].run_id not in part]) for now, parts in seen]
        )
    assert views[0][:3] == views[1][:3] and views[0][3] != views[1][3]
    assert (runs[0].digest, runs[0].evaluation) == (runs[2].digest, runs[2].evaluation)


def test_loose_posts_are_matched_by_meaning_when_they_are_asked_for(run):
    texts = ("The bridge will open in June, the mayor says.", "Bananas are cheap this week.")
    posts = tuple(Post(T0, "news", "wire", text) for text in texts)
    read = []
    run(one_market([0.5], posts=posts), lambda ctx: read.extend(ctx.markets[0].posts))
    assert [post.text for post in read] == [texts[0]]


def test_the_desk_can_be_asked_and_explained():
    desk = engine.backtest("sample", agents=20, overrides=ALONE | {"run.ticks": 8})
    own = engine.backtest(
        "sample",
        agents=20,
        strategy="filtered",
        params={"low": 0.3},
        overrides=ALONE | {"run.ticks": 8},
    )
    assert 0 < own.decisions < desk.decisions and own.trades and own.lessons
    explained = engine.explain(own.run_id)
    assert explained.debate and explained.order and 0.3 <= explained.price <= 0.85
    assert desk.holds["too little edge after costs"] and not own.holds


def test_a_mistake_shows_its_line_and_the_mended_file_goes_on(run, tmp_path):
    path, pack = tmp_path / "mine.py", one_market([0.5] * 6)
    path.write_text(COUNTING.format("1 / 0"))
    with pytest.raises(engine.InputError, match=r"tick 3 .*mine.py, line 6 \(`1 / 0`\): ZeroDiv"):
        run(pack, f"{path}:count")
    failed = engine.get_run()
    assert (failed.status, failed.ticks, failed.trades, failed.strategy.changed) == (
        "failed",
        3,
        3,
        False,
    )
    path.write_text(COUNTING.format("pass"))
    assert engine.get_run().strategy.changed
    summary = engine.resume_run()
    assert [shares for *_, shares, _ in fills(summary)] == [10, 20, 30, 40, 50, 60]
    assert ([each.tick for each in summary.upgrades], summary.strategy.changed) == ([3], False)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """The file of `mine.ideas`, which imports from its own package."""
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "sizes.py").write_text("STAKE = 10")
    source = "from .sizes import STAKE" + COUNTING.format("pass").replace("=10", "=STAKE")
    (path := tmp_path / "mine" / "ideas.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    yield path
    for name in ("mine", "mine.sizes", "mine.ideas"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(("by_name", "shares"), [(True, 7), (False, 10)])
def test_the_kept_source_of_an_edited_module_is_the_one_that_ran(run, module, by_name, shares):
    imported, old = import_module("mine.ideas").count, module.read_text()
    strategy = "mine.ideas:count" if by_name else imported
    run(one_market([0.5]), strategy)
    module.write_text(new := old.replace("=STAKE", "=7"))
    summary = run(one_market([0.5]), strategy)
    assert fills(summary)[0][3] == shares
    assert kept_for(reader.find_run(summary.run_id)).source == (new if by_name else old)
    assert summary.strategy.changed != by_name


def test_pruning_a_backtest_frees_its_prices_and_all_that_no_lesson_cites():
    summary = engine.backtest("sample", agents=20, overrides=ALONE | {"run.ticks": 12})
    row = reader.find_run(summary.run_id)
    cited = engine.list_lessons(run=row.run_id)[0].decision_id
    before = engine.explain(row.run_id, cited)
    prune_run(row)
    assert engine.explain(row.run_id, cited).debate == before.debate
    left = reader.count(tables.DecisionRow, row)
    assert 0 < len(reader.rows(tables.TranscriptRow, row)) == left < summary.decisions
    assert not any(reader.count(table, row) for table in BULK)
    with database().connect() as connection:
        assert not connection.exec_driver_sql("SELECT count(*) FROM prices").scalar()


def test_state_and_waiting_orders_outlive_a_change_of_behaviour(run, tmp_path):
    resting = 'ctx.buy(market, "no", shares=7, limit=0.3)'
    path, pack = tmp_path / "mine.py", one_market([0.5] * 5 + [0.8])
    path.write_text(COUNTING.format(resting))
    run(pack, f"{path}:count", FREE | {"run.ticks": 4})
    path.write_text(COUNTING.format("pass").replace("stake=10", "stake=1"))
    summary = engine.resume_run(overrides={"run.ticks": 6})
    assert [shares for *_, shares, _ in fills(summary)] == [10, 20, 30, 40, 5, 7, 6]


@pytest.mark.parametrize("ballast", [0, 100_000])
def test_the_state_that_a_failed_tick_left_is_not_kept(run, tmp_path, ballast):
    path, source = tmp_path / "mine.py", COUNTING + f"    ctx.state['ballast'] = bytes({ballast})"
    path.write_text(source.format("1 / 0"))
    with pytest.raises(engine.InputError, match="ZeroDiv"):
        run(one_market([0.5] * 6), f"{path}:count")
    done = engine.get_run().ticks
    path.write_text(source.format("pass").replace("stake=10", "stake=1"))  # so no replay agrees
    shares = [shares for *_, shares, _ in fills(engine.resume_run())]
    assert done and shares == [tick * (10 if tick <= done else 1) for tick in range(1, 7)]


def test_a_fork_to_another_strategy_keeps_the_parameters_that_it_takes(run):
    parent = run(one_market([0.5] * 4), "fade", params={"below": 0.2, "stake": 5}).run_id
    fork = engine.fork_run(parent, at=2, overrides={"strategy.name": "momentum"})
    assert (fork.status, fork.strategy.params) == ("done", {"stake": 5})


@pytest.mark.parametrize(
    ("key", "value", "cause"), [("belo", "1", "belo'"), ("below", "low", "a number for below")]
)
def test_a_bad_parameter_is_refused_before_a_fork_begins(run, key, value, cause):
    run(one_market([0.5] * 4), "fade")
    with pytest.raises(engine.InputError, match=cause):
        engine.fork_run(at=2, overrides={f"strategy.params.{key}": value})
    assert len(engine.list_runs()) == 1


def test_a_fork_changes_a_parameter_even_once_the_file_has_gone(run, tmp_path):
    (path := tmp_path / "mine.py").write_text(COUNTING.format("pass"))
    parent = run(one_market([0.5] * 4), f"{path}:count", name="first try")
    path.unlink()
    assert engine.fork_run("first try", at=2).digest == parent.digest
    fork = engine.fork_run("first try", at=2, overrides={"strategy.params.stake": "1"})
    assert [shares for *_, shares, _ in fills(fork)] == [10, 20, 3, 4]
    with pytest.raises(engine.InputError, match="taken"):
        engine.fork_run(at=0, name="first try")


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        ("def f(ctx):\n    return (", "f", r"mine.py, line 2.*SyntaxError"),
        ("import nothing_such", "f", r"line 1.*ModuleNotFound"),
        ("def f(ctx): pass", "g", "no function 'g'"),
        ("def f(ctx, needed): pass", "f", "takes ctx and needed"),
        ("def f(ctx): yield", "f", "plain function"),
    ],
)
def test_a_file_that_cannot_run_is_refused_before_a_run_begins(run, tmp_path, source, name, cause):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(engine.InputError, match=cause):
        run(one_market([0.5]), f"{tmp_path / 'mine.py'}:{name}")
    assert engine.list_runs() == []


@pytest.mark.parametrize("venue", ["pool", "book"])
@pytest.mark.further
def test_a_strategy_trades_in_a_simulated_world(venue, tmp_path):
    chosen = {"venue.kind": venue, "strategy.params.quotes": 2}
    summary = engine.simulate(agents=100, ticks=30, strategy="momentum", overrides=chosen)
    assert {side for _, side, *_ in fills(summary)} == {"buy", "sell"}
    assert summary.lessons == 0 and summary.evaluation.baselines["crowd"].trades
    assert engine.fork_run(at=17).digest == summary.digest
    assert write_report(summary.run_id, tmp_path / "report.html").bytes


def test_a_live_schedule_keeps_its_state_from_slot_to_slot(polymarket, tmp_path):
    (path := tmp_path / "mine.py").write_text(COUNTING.format("pass"))
    polymarket.add(1, endDate="2099-01-01T00:00:00Z")
    polymarket.books[token(1)] = book([(0.39, 900)], [(0.41, 900)])
    engine.add_schedule("real", every="1h", watch=["bridge-1"], strategy=f"{path}:count")
    path.unlink()
    for _ in range(2):
        work_next_slot("real")
    assert fills(engine.get_run()) == [("1", "buy", "yes", 10, 4.1), ("1", "buy", "yes", 20, 8.2)]


def test_prices_are_stored_once_and_go_with_their_last_run(run):
    def stored():
        with database().connect() as connection:
            return connection.exec_driver_sql("SELECT count(DISTINCT digest) FROM prices").scalar()

    first, second = (run(one_market([0.05, 0.06]), name) for name in ("fade", "favourites"))
    engine.delete_run(first.run_id)
    assert stored() == 1 and len(reader.quotes(reader.find_run(second.run_id))) == 2
    engine.delete_run(second.run_id)
    assert stored() == 0


def test_a_strategy_on_prices_loads_no_model_and_prints_beside_the_json(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import atexit, sys\n"
        "heavy = {'numba', 'torch', 'chromadb', 'onnxruntime', 'swarmdesk.memory.recall'}\n"
        "atexit.register(lambda: print('loaded', heavy & set(sys.modules), file=sys.stderr))\n"
        "def loud(ctx, below):\n"
        "    print('hello')\n"
        "    for market in ctx.markets[ctx.markets.price < below]:\n"
        "        ctx.buy(market, 'no', dollars=5)\n"
    )
    command = [Path(sys.executable).with_name("swarmdesk"), "backtest", "sample", "--json"]
    command += ["--strategy", "mine.py:loud", "--param", "below=.2", "--name", "loud"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    summary = json.loads(done.stdout)
    assert summary["trades"] and (summary["name"], summary["strategy"]["params"]) == (
        "loud",
        {"below": 0.2},
    )
    assert "loaded set()" in done.stderr


@pytest.mark.parametrize("name", strategies.READY)
def test_a_ready_strategy_is_short(name):
    lines = list(strategies.READY[name].__code__.co_lines())
    assert (
        max(line or 0 for *_, line in lines) - strategies.READY[name].__code__.co_firstlineno < 30
    )
