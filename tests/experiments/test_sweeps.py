import importlib
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from swarmdesk import engine
from swarmdesk.core.times import DAY
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.experiments import inputs
from swarmdesk.engine.experiments.sources import own_code
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE
from swarmdesk.report.document import write_report

T0 = 1_750_000_000
BET = """
def bet(ctx, token="yes"):
    for market in ctx.markets:
        if not market.position:
            ctx.buy(market, token, shares={})
"""
TOKENS = {"strategy.params.token": ["no", "yes"]}
FREE = {"venue.spread": 0, "venue.impact": 0, "run.baselines": False}


def turning(late=0):
    """A market a day at 50¢, open for two days. YES wins the first 30, and `late` pays after."""
    days = range(40)
    return Pack(
        tuple(Market(f"m{n:02}", f"Q{n}?", event_id=f"e{n}", fee_rate=0) for n in days),
        [Quote(f"m{n:02}", T0 + n * DAY, ONE // 2) for n in days],
        tuple(Resolution(f"m{n:02}", T0 + (n + 2) * DAY, ONE if n < 30 else late) for n in days),
    )


@pytest.fixture
def sweep(tmp_path):
    write_pack(turning(), tmp_path / "pack")
    (tmp_path / "f.py").write_text(BET.format(10))

    def sweep(**options):
        usual = {"strategy": f"{tmp_path}/f.py:bet", "vary": TOKENS, "workers": 1}
        return engine.experiment(tmp_path / "pack", overrides=FREE, **usual | options)

    return sweep


def profit(result):
    return result.arms[-1].values["pnl"]


def stop_after_one(stage, done, total):
    if stage == "Runs" and done == 1:
        raise KeyboardInterrupt


def test_the_best_arm_in_sample_is_followed_out_of_sample(sweep, tmp_path, monkeypatch):
    reads, read = [], inputs.pack_of
    monkeypatch.setattr(inputs, "pack_of", lambda recipe: reads.append(1) or read(recipe))
    result = sweep()
    held = result.holdout
    assert (len(reads), result.seeds, result.metrics) == (1, [0], ["pnl"])
    assert (held.best, held.tries) == ("strategy.params.token=yes", 2)
    assert held.in_sample.verdict == "better"
    assert held.out_of_sample.value < 0
    assert held.in_sample.value + held.out_of_sample.value == pytest.approx(profit(result))
    then = engine.backtest(
        tmp_path / "pack", strategy=f"{tmp_path}/f.py:bet", until=held.split_at, overrides=FREE
    )
    assert held.in_sample.value == pytest.approx(then.pnl)
    page = write_report(result.experiment_id, tmp_path / "page.html").path.read_text("utf-8")
    assert "2 tries (Bonferroni)" in page

    write_pack(turning(late=ONE), tmp_path / "pack")
    again = sweep().holdout
    assert again.in_sample == held.in_sample
    assert again.out_of_sample.value > 0


def test_long_shots_that_never_came_in_are_not_a_sure_thing(sweep, tmp_path):
    pack = turning(late=ONE)
    write_pack(
        replace(pack, quotes=[replace(q, price=980_000) for q in pack.quotes]), tmp_path / "pack"
    )
    assert sweep().holdout.in_sample.verdict == "luck"


def test_an_edit_is_noticed_even_by_an_interrupted_experiment(sweep, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        sweep(progress=stop_after_one)
    (tmp_path / "f.py").write_text(BET.format(20))
    assert [arm.values["pnl"] for arm in engine.resume_experiment(workers=1).arms] == [-200, 200]


def test_an_edit_under_way_changes_no_run(sweep, tmp_path):
    def edit(stage, done, total):
        if stage == "Runs":
            (tmp_path / "f.py").write_text(BET.format(20))
            write_pack(turning(late=ONE), tmp_path / "pack")

    assert (profit(sweep(progress=edit)), profit(sweep())) == (100, 400)


def test_a_table_that_is_put_aside_is_noticed(sweep, tmp_path):
    write_pack(replace(turning(), signals=(Signal("m00", T0, "mine", 0.9),)), tmp_path / "pack")
    options = {"strategy": "signal", "vary": {"strategy.params.stake": [10, 20]}}
    assert profit(sweep(**options)) > 0
    (tmp_path / "pack/signals.csv").rename(tmp_path / "pack/signals_old.csv")
    assert profit(sweep(**options)) == 0


def test_an_edited_import_is_noticed(sweep, tmp_path):
    (tmp_path / "f.py").write_text("import sweep_sizes\n" + BET.format("sweep_sizes.SIZE"))
    (tmp_path / "sweep_sizes.py").write_text("SIZE = 10")
    assert profit(sweep()) == 100
    (tmp_path / "sweep_sizes.py").write_text("SIZE = 100")
    with pytest.raises(engine.InputError, match="changed since this process imported it"):
        sweep()
    del sys.modules["sweep_sizes"]
    assert profit(sweep()) == 1000
    del sys.modules["sweep_sizes"]


@pytest.mark.further
def test_a_scripts_function_goes_to_workers_and_is_resumed_elsewhere(sweep, tmp_path):
    script = f"""{BET.format(10)}
import sys
from swarmdesk import engine
def stop(stage, done, total):
    if stage == "Runs":
        assert not {{"torch", "sentence_transformers", "numba"}} & set(sys.modules)
        sys.exit(0)
engine.experiment("pack", strategy=bet, vary={TOKENS}, overrides={FREE}, progress=stop)
"""
    (tmp_path / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=os.environ, check=True)
    assert profit(engine.resume_experiment(workers=2)) == 100


def test_no_arm_sees_what_another_left_in_a_closure(sweep):
    seen = set()

    def once(ctx, token):
        for market in ctx.markets:
            if market.market_id not in seen:
                seen.add(market.market_id)
                ctx.buy(market, token, shares=10)

    assert profit(sweep(strategy=once)) == 100


def test_an_edited_plug_in_is_noticed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "sweep_analyst.py").write_text("def hunch(view): ...")
    settings = Settings(desk={"analysts": ["sweep_analyst:hunch"]})
    before = own_code(settings, {})
    path.write_text("def hunch(view): return ()")
    importlib.reload(sys.modules["sweep_analyst"])
    assert own_code(settings, {}) != before


def test_tune_refuses_a_strategy(tmp_path):
    with pytest.raises(engine.InputError, match="trains the desk, not the strategy fade"):
        engine.tune(out=tmp_path / "t.toml", overrides={"strategy.name": "fade"})
