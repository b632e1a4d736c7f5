from collections import Counter

import numba
import numpy as np
import pytest
from builders import beliefs, play, read_csv, simulation
from validation.lab import start, ticks

from swarmdesk import engine
from swarmdesk.agents.crowd.activity import take_round
from swarmdesk.agents.crowd.layout import ACTIONS
from swarmdesk.core.compiled import BLOCK, _workers
from swarmdesk.engine.tick import tick
from swarmdesk.feeds.layout import AGREEMENT, NEWS, NOBODY, PLATFORMS, QUOTE, REDDIT, TWITTER
from swarmdesk.feeds.ranking import rank_posts
from swarmdesk.feeds.selection import pick_feeds

SHORT = {"run.ticks": 10, "crowd.agents": 1000}
TOUCHY = {"crowd.tolerance": 0.1}  # a crowd that mostly agrees seldom unfollows or mutes


def followed(run):
    follows = run.crowd.platforms.accounts["follows"]
    readers, places = np.nonzero((follows != NOBODY) & (follows < len(follows)))
    return readers, follows[readers, places]


def feeds_of(run, errand=0):
    """Every agent's next feed, as posts and each one's reader."""
    minds, platforms = run.crowd.minds, run.crowd.platforms
    listings, readers = rank_posts(platforms), np.arange(len(minds))
    feeds = pick_feeds(
        readers,
        np.full(len(minds), errand, np.int8),
        minds["topic"],
        minds["position"],
        platforms.accounts,
        listings,
        platforms.settings,
        5,
    )
    readers, places = np.nonzero(feeds != NOBODY)
    posts = platforms.posts[listings.cards["post"][feeds[readers, places]]]
    by_agents = posts["reason"] != NOBODY
    return posts[by_agents], readers[by_agents]


def without_desk(overrides, scenario="default"):
    run = start(scenario, 0, SHORT | overrides)
    list(ticks(run))
    return run


@pytest.fixture(scope="module")
def usual():
    return without_desk(TOUCHY)


@pytest.fixture(scope="module")
def played():
    run = simulation(SHORT | TOUCHY | {"crowd.activity": 1}, scenario="rumour-mill")
    return run, play(run)


def test_agents_take_every_action(played):
    totals = sum((Counter(record.actions) for record in played[1]), Counter())
    assert set(totals) == set(ACTIONS)
    assert {record.agent_rounds for record in played[1]} == {1000}


def test_comments_hang_under_a_post_of_their_topic_and_some_answer_comments(played):
    platforms = played[0].crowd.platforms
    posts = platforms.posts
    comments = posts[(posts["form"] >= AGREEMENT) & (posts["thread"] >= platforms.retired)]
    roots = posts[comments["thread"] - platforms.retired]
    assert (roots["topic"] == comments["topic"]).all()
    assert (roots["form"] < AGREEMENT).all()
    assert (comments["parent"] != comments["thread"]).any()
    assert comments["up"].any()


def test_a_feed_holds_distinct_posts_that_its_reader_may_see(played):
    minds, platforms = played[0].crowd.minds, played[0].crowd.platforms
    listings, readers = rank_posts(platforms), np.arange(len(minds))
    feeds = pick_feeds(
        readers,
        (readers % 3).astype(np.int8),
        minds["topic"],
        minds["position"],
        platforms.accounts,
        listings,
        platforms.settings,
        5,
    )
    for reader, (feed, account) in enumerate(zip(feeds, platforms.accounts, strict=True)):
        cards = listings.cards[feed[feed != NOBODY]]
        assert len(set(cards["post"])) == len(cards)
        assert not {reader, *account["muted"]} & set(cards["author"])
        if not account["reads"][PLATFORMS.index("twitter")]:
            assert account["reads"][cards["platform"]].all()
    assert (feeds != NOBODY).mean() > 0.95


@pytest.mark.parametrize(("homophily", "within"), [(0, 0.5), (0.6, 0.8), (1, 1)])
def test_the_follow_graph_is_heavy_tailed_and_as_insular_as_asked(homophily, within):
    readers, authors = followed(simulation({"crowd.agents": 5000, "feeds.homophily": homophily}))
    assert np.mean(readers % 2 == authors % 2) == pytest.approx(within, abs=0.03)
    assert np.sort(np.bincount(authors))[-50:].sum() > 0.2 * len(authors)


def test_activity_follows_the_day_and_keeps_its_mean():
    rounds = [record.agent_rounds for record in play(simulation(SHORT | {"run.ticks": 8}))]
    assert max(rounds) > 1.5 * min(rounds)
    assert np.mean(rounds) == pytest.approx(500, abs=20)


def test_each_recommender_leads_to_other_beliefs():
    names = ("hot", "best", "controversial", "chronological", "random", "interest")
    ends = [
        beliefs(play(simulation({"run.ticks": 8, "feeds.recommender": name}))) for name in names
    ]
    assert len({tuple(np.round(end, 3)) for end in ends}) == len(names)


@pytest.mark.parametrize(
    "action",
    [
        "votes",
        "reposts",
        "quotes",
        "comments",
        "follows",
        "unfollows",
        "mutes",
        "searches",
        "trend_views",
        "conformity",
        "rhythm",
        "outspoken",
        "one_platform",
    ],
)
def test_switching_off_any_behaviour_changes_beliefs(usual, action):
    changed = without_desk(TOUCHY | {f"crowd.{action}": 0}).crowd.minds["position"]
    assert np.mean(abs(changed - usual.crowd.minds["position"]) > 0.005) > 0.05


def test_each_recommender_shows_what_its_name_says():
    run = without_desk({"feeds.platforms": ["reddit"], "crowd.tolerance": 0.15})
    platforms, minds, shown = run.crowd.platforms, run.crowd.minds, {}
    for name in ("hot", "best", "controversial", "chronological", "random", "interest"):
        platforms.settings = platforms.settings.model_copy(update={"recommender": name})
        posts, readers = feeds_of(run)
        slots = (minds["topic"][readers] == posts["topic"][:, None]).argmax(axis=1)
        shown[name] = {
            "newest": posts["tick"].mean(),
            "liked": (posts["up"] - posts["down"]).mean(),
            "disputed": np.minimum(posts["up"], posts["down"]).mean(),
            "congenial": -abs(posts["stance"] - minds["position"][readers, slots]).mean(),
        }
    leaders = {trait: max(shown, key=lambda name: shown[name][trait]) for trait in shown["hot"]}
    assert leaders.pop("liked") in ("hot", "best")
    assert leaders == {
        "newest": "chronological",
        "disputed": "controversial",
        "congenial": "interest",
    }
    assert min(shown["hot"]["liked"], shown["best"]["liked"]) > 1.2 * shown["random"]["liked"]


@pytest.mark.parametrize("site", ["twitter", "reddit"])
def test_a_closed_community_reads_its_own_members_until_they_search(site):
    run = without_desk({"feeds.platforms": [site], "world.news_rate": 0}, "echo-chambers")
    (browsed, readers), (found, searchers) = feeds_of(run), feeds_of(run, errand=1)
    assert (browsed["author"] % 2 == readers % 2).all()
    assert (found["author"] % 2 != searchers % 2).mean() > 0.1


def test_agents_write_only_where_they_read_even_about_news():
    platforms = without_desk({"world.news_rate": 0.5, "crowd.comments": 0.2}).crowd.platforms
    posts = platforms.posts[platforms.posts["reason"] != NOBODY]
    assert platforms.accounts["reads"][posts["author"], posts["platform"]].all()
    assert (posts["platform"][posts["form"] == QUOTE] == TWITTER).all()
    replies = posts[posts["parent"] >= platforms.retired]
    on_news = platforms.posts["platform"][replies["parent"] - platforms.retired] == NEWS
    assert set(replies["platform"][on_news]) == {TWITTER, REDDIT}


def test_no_range_of_ids_always_wins_the_ties_in_rank():
    run = start("default", 0, {"run.ticks": 24, "feeds.recommender": "chronological"})
    authors = np.concatenate([feeds_of(run)[0]["author"] for _ in ticks(run)])
    assert np.mean(authors >= 500) == pytest.approx(0.5, abs=0.1)


def test_voiced_agents_read_but_neither_write_nor_trade():
    run = without_desk({"crowd.activity": 1, "run.ticks": 3})
    minds, platforms = run.crowd.minds, run.crowd.platforms
    before, written = minds.copy(), len(platforms.posts)
    take_round(run.crowd, run.venue, run.world.step, voiced=range(500))
    assert platforms.posts["author"][written:].min() >= 500
    assert np.flatnonzero(minds["cash"] != before["cash"]).min() >= 500
    assert (minds["position"] != before["position"])[:500].any()


@pytest.mark.parametrize("venue", ["pool", "book"])
def test_the_digest_is_the_same_on_any_number_of_threads(monkeypatch, venue):
    def digest(threads):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        _workers.cache_clear()
        settings = {"crowd.agents": 8 * BLOCK + 1, "run.ticks": 5, "venue.kind": venue}
        run = simulation(settings | {"crowd.activity": 0.3})
        assert any(record.resolutions for record in play(run))
        return run.digest, run.crowd.minds["trust"].tobytes()

    assert digest(1) == digest(2) == digest(5)


def test_a_recorded_trace_replays_to_the_same_run(tmp_path):
    size = {"agents": 100, "ticks": 8}
    kept = engine.simulate(
        **size, overrides={"feeds.keep_trace": True, "feeds.recommender": "random"}
    )
    engine.export_run("last", tmp_path / "out")
    assert len(read_csv(tmp_path / "out/trace.csv")) == kept.posts_read
    replay = {"feeds.recommender": "trace", "feeds.trace": str(tmp_path / "out/trace.csv")}
    assert engine.simulate(**size, overrides=replay).digest == kept.digest
    assert engine.simulate(**size).digest != kept.digest


def test_what_is_kept_does_not_grow_with_the_crowd():
    def kept(agents):
        run = simulation({"crowd.agents": agents})
        record = [tick(run) for _ in range(6)][-1]
        return len(record.posts) + len(record.agents) + len(record.beliefs)

    assert kept(20_000) < 1.3 * kept(2_000)


def test_shares_too_large_to_add_up_are_refused():
    with pytest.raises(engine.InputError, match=r"crowd\.types\.bot\.share"):
        engine.simulate(overrides={"crowd.types.bot.share": 1e308})


def test_a_crowd_too_large_for_the_limit_or_the_machine_is_refused(monkeypatch):
    with pytest.raises(engine.InputError, match="10000000"):
        engine.simulate(agents=10**9)
    monkeypatch.setattr("swarmdesk.engine.runs.capacity._free_memory", lambda: 2e9)
    with pytest.raises(engine.InputError, match=r"2\.0 GB is free"):
        engine.simulate(agents=5_000_000)
    assert engine.list_runs() == []
