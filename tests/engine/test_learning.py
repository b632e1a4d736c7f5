from dataclasses import replace

from builders import T0, decisions, one_market, play, replaying

from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.generated import Recipe, generate_pack
from swarmdesk.engine.tick import tick
from swarmdesk.market.markets import Resolution


def test_the_desk_learns_to_trade_a_mispriced_topic():
    pack = generate_pack(5, Recipe(300, 6, 3, mispricing={"weather": 1.5}, posts_per_market=0))
    records = play(replaying(pack))
    bought = [each for each in decisions(records) if each.action.startswith("buy")]
    weather = [each for each in bought if "this week" in each.brief.question]
    assert {each.action for each in weather} == {"buy_yes"}
    assert sum(each.stake for each in weather) > 0.5 * sum(each.stake for each in bought)
    assert records[-1].equity > 1.1 * records[0].equity
    assert not any(record.fills for record in play(replaying(pack, {"memory.mode": "off"})))


def test_every_role_reflects_on_a_resolution():
    pack = one_market([0.1, 0.1], resolutions=(Resolution("m", T0 + 2 * DAY, 0),))
    lessons = play(replaying(pack))[-1].lessons
    assert len({lesson.role for lesson in lessons}) == len(lessons) == 7
    assert all("at 10¢" in each.situation and "resolved NO" in each.lesson for each in lessons)


def test_an_early_resolution_is_pending_until_the_planned_close():
    pack = one_market([0.1], resolutions=(Resolution("m", T0 + DAY, 0),))
    pack = replace(pack, markets=(replace(pack.markets[0], closes_at=T0 + 9 * DAY),))
    run = replaying(pack)
    tick(run)
    assert tick(run).lessons
    run.desk.recall.advance(T0 + 8 * DAY)
    assert not run.desk.recall.counted
    run.desk.recall.advance(T0 + 9 * DAY)
    assert run.desk.recall.counted
