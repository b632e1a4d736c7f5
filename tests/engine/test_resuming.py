import pytest
from builders import read_csv, work_next_slot
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401

from swarmdesk import engine
from swarmdesk.agents.desk.learning import lesson_text
from swarmdesk.engine.runs import runner
from swarmdesk.engine.store import versions

SMALL = {"agents": 60, "ticks": 30}


def stopped_at(tick):
    def progress(stage, done, total):
        if (stage, done) == ("Ticks", tick):
            raise KeyboardInterrupt

    return progress


def interrupt(start, *arguments, at, **options):
    with pytest.raises(KeyboardInterrupt):
        start(*arguments, progress=stopped_at(at), **options)
    return engine.get_run("last")


def resumed(run_id, **options):
    """The summary, and how many ticks had to be played again."""
    stages = []
    summary = engine.resume_run(run_id, progress=lambda stage, *_: stages.append(stage), **options)
    return summary, stages.count("Replaying")


def outcome(summary):
    return summary.model_dump(include={"digest", "pnl", "lessons", "decisions", "agent_rounds"})


@pytest.fixture
def checkpoint_every_tick(monkeypatch):
    monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(runner, "CHECKPOINT_SHARE", 1e9)


@pytest.mark.parametrize("venue", ["pool", "book"])
def test_a_resume_from_a_checkpoint_reaches_the_unbroken_digest(venue, checkpoint_every_tick, home):
    options = SMALL | {"overrides": {"venue.kind": venue}}
    whole = engine.simulate(**options)
    broken = interrupt(engine.simulate, at=19, **options)
    assert (broken.status, broken.ticks) == ("interrupted", 19)
    summary, replayed = resumed(broken.run_id)
    assert (outcome(summary), summary.status, replayed) == (outcome(whole), "done", 0)
    assert not list((home / "checkpoints").iterdir())


@pytest.mark.further
def test_a_damaged_checkpoint_costs_only_a_replay(checkpoint_every_tick, home):
    whole = engine.simulate(**SMALL)
    broken = interrupt(engine.simulate, at=12, **SMALL)
    path = home / "checkpoints" / f"{broken.run_id}.zip"
    path.write_bytes(path.read_bytes()[:5_000])
    summary, replayed = resumed(broken.run_id)
    assert (outcome(summary), replayed) == (outcome(whole), 12)


@pytest.mark.further
def test_a_resume_ignores_what_its_journal_learned_in_the_meantime():
    options = SMALL | {"overrides": {"memory.journal": "shared"}}
    engine.simulate(seed=1, **options)
    broken = interrupt(engine.simulate, seed=2, at=25, **options)
    twin = engine.fork_run(broken.run_id, at=0)
    engine.simulate(seed=3, **options)
    assert engine.resume_run(broken.run_id).digest == twin.digest
    assert twin.digest != engine.simulate(seed=2, **SMALL).digest


def test_a_finished_run_can_be_made_longer_but_not_different():
    short = engine.simulate(agents=60, ticks=18)
    assert engine.resume_run(short.run_id) == short
    with pytest.raises(engine.InputError, match="runs fork"):
        engine.resume_run(overrides={"debate.rounds": 4})
    with pytest.raises(engine.InputError, match="18 ticks are done"):
        engine.resume_run(overrides={"run.ticks": 5})
    longer = engine.resume_run(overrides={"run.ticks": 30})
    assert outcome(longer) == outcome(engine.simulate(**SMALL))


def test_new_words_in_lessons_change_no_digest_and_stop_no_run(
    checkpoint_every_tick, monkeypatch, caplog
):
    whole = engine.simulate(**SMALL)
    broken = interrupt(engine.simulate, at=20, **SMALL)
    monkeypatch.setattr(versions, "code_hash", lambda: "another")
    monkeypatch.setattr(lesson_text, "situation", lambda decision: "In other words.")
    summary, replayed = resumed(broken.run_id)
    assert (outcome(summary), replayed) == (outcome(whole), 20)
    assert summary.digest.startswith("v2:") and "code has changed" in caplog.text
    situations = [lesson.situation for lesson in engine.list_lessons(run=broken.run_id, limit=999)]
    assert (
        0
        < situations.count("In other words.")
        == summary.lessons - broken.lessons
        < len(situations)
    )


def test_a_pack_whose_past_has_changed_is_refused_until_it_is_restored(
    tmp_path, checkpoint_every_tick
):
    pack = tmp_path / "pack"
    engine.export_run(engine.simulate(**SMALL).run_id, pack)
    whole = engine.backtest(pack, agents=20)
    broken = interrupt(engine.backtest, pack, agents=20, at=4)
    prices = (pack / "prices.csv").read_bytes()
    lines = prices.splitlines(keepends=True)
    (pack / "prices.csv").write_bytes(b"".join(lines[:3] + lines[4:]))
    with pytest.raises(engine.InputError, match=r"the pack .* has changed"):
        engine.resume_run()
    assert engine.get_run() == broken
    (pack / "prices.csv").write_bytes(prices)
    assert outcome(engine.resume_run()) == outcome(whole)


def test_a_run_cannot_be_resumed_while_it_runs():
    refusals = []

    def meddle(stage, done, total):
        if (stage, done) == ("Ticks", 2):
            assert engine.get_run().status == "running"
            with pytest.raises(engine.InputError, match="another process") as refusal:
                engine.resume_run()
            refusals.append(refusal)

    assert engine.simulate(agents=20, ticks=4, progress=meddle).ticks == 4
    assert refusals


def test_a_fork_that_changes_nothing_repeats_its_parent_and_keeps_out_of_its_journal():
    parent = engine.simulate(**SMALL, overrides={"memory.journal": "kept"})
    fork = engine.fork_run(parent.run_id, at=14)
    assert outcome(fork) == outcome(parent)
    assert (fork.parent, fork.forked_at, fork.journal) == (parent.run_id, 14, fork.run_id)


@pytest.mark.parametrize(
    "change",
    [
        {"debate.rounds": 0},
        {"crowd.conformity": 5},
        {"crowd.types.informed.kelly": 0},
        {"feeds.platforms": "reddit"},
        {"venue.fee_rate": 0.5},
        {"interventions": [{"kind": "rumour", "tick": 8, "votes": 100}]},
    ],
)
def test_a_fork_shares_the_past_and_changes_the_future(change, tmp_path):
    def decisions(run):
        engine.export_run(run.run_id, tmp_path / run.run_id)
        return read_csv(tmp_path / run.run_id / "decisions.csv")

    parent = engine.simulate(agents=100, ticks=14)
    ours, theirs = decisions(engine.fork_run(at=8, overrides=change)), decisions(parent)
    branch = sorted({row["time"] for row in theirs})[8]
    shared = sum(row["time"] < branch for row in theirs)
    assert ours[:shared] == theirs[:shared]
    assert ours[shared:] != theirs[shared:]


@pytest.mark.parametrize("stop", [4, 8, 12])
@pytest.mark.further
def test_a_fork_resumes_on_either_side_of_its_branch(stop, checkpoint_every_tick):
    parent = engine.simulate(agents=60, ticks=15).run_id
    options = {"at": 8, "overrides": {"crowd.conformity": 5}}
    whole = engine.fork_run(parent, **options)
    with pytest.raises(KeyboardInterrupt):
        engine.fork_run(parent, **options, progress=stopped_at(stop))
    assert outcome(engine.resume_run()) == outcome(whole)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"at": 9}, "between 0 and 4"),
        ({"at": 2, "overrides": {"crowd.agents": 5}}, "--at 0"),
        ({"at": 2, "overrides": {"interventions": [{"kind": "news", "tick": 1}]}}, "have happened"),
    ],
)
def test_an_impossible_fork_is_refused(options, cause):
    engine.simulate(agents=20, ticks=4)
    with pytest.raises(engine.InputError, match=cause):
        engine.fork_run(**options)
    assert len(engine.list_runs()) == 1


def what_if(polymarket):
    entities = [{"name": f"Union {n}", "stance": (-1) ** n * 0.8} for n in range(12)]
    claims = [{"account": "Union 0", "text": "We walk out.", "stance": 0.9}]
    world = {"question": "Will the strike shut the port?", "entities": entities, "claims": claims}
    return engine.simulate(agents=60, ticks=8, overrides={"world": world})


def book_with_bots(polymarket):
    bots = [{"kind": "bots", "tick": 2, "ticks": 3, "share": 0.3}]
    return engine.simulate(
        agents=60, ticks=8, overrides={"venue.kind": "book", "interventions": bots}
    )


def recorded(polymarket):
    return engine.backtest("sample", agents=20, overrides={"run.ticks": 8})


def live(polymarket):
    polymarket.add(1, endDate="2099-01-01T00:00:00Z")
    engine.add_schedule("real", every="1h", watch=["bridge-1"], agents=20)
    for bid in (0.39, 0.52, 0.47):
        polymarket.books[token(1)] = book([(bid, 900)], [(round(bid + 0.02, 2), 900)])
        work_next_slot("real")
    return engine.get_run()


@pytest.mark.parametrize("start", [what_if, book_with_bots, recorded, live])
@pytest.mark.further
def test_a_fork_with_no_change_equals_its_parent_at_any_tick(start, polymarket, caplog):
    parent = start(polymarket)
    for tick in range(parent.ticks + 1):
        assert outcome(engine.fork_run(parent.run_id, at=tick)) == outcome(parent)
    assert "differs" not in caplog.text
