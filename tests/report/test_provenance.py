import pytest
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.report.dashboard import routes
from swarmdesk.report.document import write_report

QUICK = {"strategy": "favourites", "overrides": {"run.baselines": False}}


def first_screen(run, tmp_path):
    page = write_report(run.run_id, tmp_path / "r.html").path.read_text("utf-8")
    return page.partition('<header class="hero">')[2].partition("</header>")[0]


@pytest.mark.further
def test_the_sample_says_that_it_is_invented_and_so_does_its_export(tmp_path):
    run = engine.backtest("sample", until="2026-05-03", **QUICK)
    engine.export_run(run.run_id, tmp_path / "pack")
    engine.backtest(tmp_path / "pack", **QUICK)
    fork = engine.fork_run(at=1)
    assert fork.provenance == run.provenance
    for words in ("Generated pack", "flaws are planted", "On invented data, the strategy"):
        assert words in first_screen(fork, tmp_path)
    assert "Generated pack. " in CliRunner().invoke(app, ["runs", "show", "last"]).stdout
    assert routes.home().count("Generated pack") == 3


def test_an_exported_simulation_is_never_taken_for_a_real_market(played, tmp_path):
    run, names = played.simulated.run_id, ("markets", "prices", "provenance")
    engine.export_run(run, tmp_path / "pack")
    for pack in (tmp_path / "pack", {name: engine.run_table(run, name) for name in names}):
        found = engine.backtest(pack, **QUICK).provenance
        assert found.origin == "simulated"
        assert found.note == "It was exported from the scenario rumour-mill, seed 0."
    swept = engine.experiment(
        tmp_path / "pack", vary={"desk.kelly": [0.1, 0.2]}, workers=1, **QUICK
    )
    assert "Simulated pack" in routes.experiment(swept.experiment_id)

    engine.export_run(played.marked.run_id, tmp_path / "pack")
    assert engine.backtest(tmp_path / "pack", **QUICK).provenance is None


def test_a_pack_states_its_own_provenance(played, tmp_path, caplog):
    engine.export_run(played.marked.run_id, tmp_path / "pack")

    def stating(text):
        (tmp_path / "pack" / "provenance.csv").write_text(text)
        return engine.backtest(tmp_path / "pack", **QUICK)

    shown = first_screen(stating("origin,note\nReal,From <b>my</b> broker."), tmp_path)
    assert "Recorded world" in shown
    assert "From &lt;b&gt;my&lt;/b&gt; broker." in shown
    assert stating("origin\nreal\ngenerated").provenance.origin == "generated"
    assert stating("file,url\nprices.csv,somewhere").provenance is None
    assert "The provenance is left out" in caplog.text
    with pytest.raises(engine.InputError, match=r"row 2.*not one of simulated, generated, real"):
        stating("origin\nmade up")
