import polars as pl
import pytest

from swarmdesk import engine

SOURCE = "def f(ctx):\n    for m in ctx.markets:\n        ctx.buy(m, 'yes', dollars=5)\n"


def test_every_table_of_an_export_is_a_typed_frame(tmp_path):
    (tmp_path / "f.py").write_text(SOURCE)
    alone = {"run.baselines": False}
    run = engine.backtest("sample", strategy=f"{tmp_path}/f.py:f", overrides=alone).run_id
    (tmp_path / "f.py").write_text("edited")
    *files, kept = engine.export_run(run, tmp_path / "out")
    assert (kept.name, kept.read_text()) == ("strategy.py", SOURCE)
    for path in files:
        frame, saved = engine.run_table(run, path.stem), pl.read_csv(path, infer_schema=False)
        assert (frame.columns, frame.height) == (saved.columns, saved.height)
        for name in {"price", "shares", "bid"} & set(frame.columns):
            assert frame[name].equals(saved[name].cast(pl.Float64))
    beliefs = engine.run_table(run, "beliefs")
    assert beliefs.is_empty()
    assert beliefs.dtypes == [pl.Datetime("us", "UTC"), pl.String, pl.Float64, pl.Float64]
    assert engine.run_table(run, "trace").shape == (0, 5)
    with pytest.raises(engine.InputError, match="choose from decisions, fills"):
        engine.run_table(run, "fill")

    other = engine.backtest("sample", strategy="fade", overrides=alone)
    engine.export_run(other.run_id, tmp_path / "out")
    assert not kept.exists()
