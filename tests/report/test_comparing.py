import pytest
from typer.testing import CliRunner
from visiting import assert_links_lead_somewhere, report_pages, shown, visitor, words

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.engine.config.change_words import change_in_words
from swarmdesk.engine.config.interventions import Campaign, Silence, Story
from swarmdesk.engine.config.what_if import Entity
from swarmdesk.engine.runs.retention import prune_run
from swarmdesk.engine.store import reader

RUMOUR = {"kind": "rumour", "tick": 2, "text": "It is off.", "probability": 0.02, "votes": 500}
TRAM = {
    "world.question": "Will the tram be approved?",
    "world.entities": [{"name": "The Mayor", "stance": 0.8}],
}
SMALL = {"agents": 40, "ticks": 5}


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        (None, 2_000.0, ["From unset to 2,000"]),
        (True, False, ["From on to off"]),
        (["twitter", "reddit"], [], ["From twitter, reddit to none"]),
        ("Be brief.\nCite ids.", "Be bold.\nCite ids.", ["Removes “Be brief.”", "Adds “Be bold.”"]),
        (
            [Entity(name="Ann", stance=0.8), Entity(name="Bo")],
            [Entity(name="Ann", stance=-0.2), Entity(name="Cy", stance=1)],
            ["For “Ann”: stance from 0.8 to -0.2", "Removes “Bo”", "Adds “Cy” (stance 1)"],
        ),
        (
            [Story(kind="news", tick=1, market="m1")],
            [Story(kind="news", tick=1, market="m1")] * 2,
            ["Adds news at tick 1, on market m1, in stock words"],
        ),
        (
            [Silence(kind="silence", tick=3, account="ann")],
            [Campaign(kind="bots", tick=4, market="m1")],
            [
                "Removes the silencing of ann at tick 3, for good",
                "Adds a campaign of bots at tick 4, on market m1: 5% of accounts push a chance "
                "of 95% for 8 ticks",
            ],
        ),
    ],
)
def test_a_change_of_settings_is_told_in_words(before, after, lines):
    assert change_in_words(before, after) == lines


def test_an_added_rumour_has_its_text_its_time_and_its_market():
    parent = engine.simulate(**SMALL).run_id
    fork = engine.fork_run(at=1, overrides={"interventions": [RUMOUR]}).run_id
    (post,) = engine.run_table(fork, "posts").filter(likes=500).to_dicts()
    (question,) = engine.run_table(fork, "markets").filter(market_id=post["market_id"])["question"]
    told = f"a rumour at tick 2 ({post['time']:%Y-%m-%d %H:%M} UTC), on “{question}”: “It is off.”"
    assert f"Adds {told}" in shown(f"/runs/{parent}/compare/{fork}")
    assert f"Removes {told}" in CliRunner().invoke(app, ["runs", "compare", fork, parent]).stdout


def test_what_ifs_are_compared_on_price_and_opinion_seed_for_seed():
    plain = engine.simulate(seeds=3, overrides=TRAM, **SMALL).run_id
    fork = engine.fork_run(plain, at=1, overrides={"interventions": [RUMOUR]}).run_id
    told = TRAM | {"interventions": [RUMOUR]}
    rumoured = engine.simulate(seed=1, seeds=3, overrides=told, **SMALL).run_id

    def last_opinion(lead, seed):
        outlook = engine.get_run(lead).what_if
        return engine.run_table(outlook.run_ids[outlook.seeds.index(seed)], "beliefs")["mean"][-1]

    paired = engine.compare_runs(plain, rumoured).paired_outlook
    one, other = (last_opinion(rumoured, seed) - last_opinion(plain, seed) for seed in (1, 2))
    mean, reach = (one + other) / 2, 12.706 * abs(one - other) / 2  # Student's t, for two
    assert list(paired.seeds) == [1, 2]
    assert paired.opinion.interval == pytest.approx((mean - reach, mean + reach), abs=1e-4)
    assert f"opinion was {-100 * mean:.1f} points lower" in shown(
        f"/runs/{plain}/compare/{rumoured}"
    )

    beside = shown(f"/runs/{fork}")
    assert "On seed 0, after 5 ticks the fork’s price was" in beside
    assert "One seed cannot tell" in beside
    assert "level on profit" not in beside
    assert engine.compare_runs(fork, rumoured).findings == [
        "They share no seed, so they cannot be paired."
    ]


def test_a_pruned_or_interrupted_run_is_named_as_such(played):
    def stop(stage, done, total):
        if (stage, done) == ("Ticks", 4):
            raise KeyboardInterrupt

    whole = played.marked.run_id
    with pytest.raises(KeyboardInterrupt):
        engine.fork_run(whole, at=0, overrides={"desk.min_edge": 0.99}, progress=stop)
    behind = engine.run_table(whole, "equity")["equity"][3] - 10_000
    assert engine.compare_runs(whole, "last").findings == [
        "The fork was interrupted after 4 of 9 ticks.",
        f"After the 4 ticks that both played, the fork was ${-behind:.2f} ahead.",
        "They share no scored market yet, so their skill cannot be paired.",
    ]
    engine.resume_run()
    prune_run(reader.find_run(whole))
    page = shown(f"/runs/{whole}/compare/last")
    assert "The parent was pruned" in page
    assert "share no scored market" not in page


def test_an_experiment_sets_an_arm_beside_its_baseline(tmp_path):
    done = engine.experiment("default", seeds=2, vary={"debate.rounds": [0, 2]}, workers=1, **SMALL)
    arm = f"/experiments/{done.experiment_id}/arms/1"
    pages = report_pages(done.experiment_id[:6], tmp_path / "r.html")
    assert_links_lead_somewhere(pages)
    assert "The difference in skill" in next(iter(pages.values()))
    assert "debate.rounds From 0 to 2" in words(pages[arm])
    assert "/compare/" not in visitor().get(arm).text

    one, other = (
        engine.simulate(seed=1, overrides={"debate.rounds": rounds}, **SMALL).run_id
        for rounds in (0, 2)
    )
    assert f'href="/runs/{one}/compare/{other}">Seed 1<' in visitor().get(arm).text
    assert visitor().get(f"{arm}0").status_code == 404
