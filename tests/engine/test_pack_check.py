from dataclasses import replace

import pytest
from builders import T0, one_market

from swarmdesk import engine
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.check import check_pack
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE, micros
from swarmdesk.report.document import write_report

END = (Resolution("m", T0 + 20 * DAY, ONE),)
POST = Post(T0 + HOUR, "reddit", "ann", "It will open", likes=3, market_id="m")
MOVING = [0.4 + day / 100 for day in range(20)]
SOUND = one_market(MOVING, resolutions=END, posts=(POST,))
OTHER = Market("n", "Another?", closes_at=T0)


def with_post(**changes):
    return replace(SOUND, posts=(replace(POST, **changes),))


def with_book(*prices):
    last = Quote("m", T0 + 19 * DAY, *(each and micros(each) for each in prices))
    return replace(SOUND, quotes=(*SOUND.quotes[:-1], last))


def ten_markets(probability=0.55, closes_at=None, price=ONE // 2):
    ids = [str(number) for number in range(10)]
    return Pack(
        tuple(Market(each, "Rain?", closes_at=closes_at) for each in ids),
        tuple(Quote(each, T0, price) for each in ids),
        tuple(Resolution(each, T0 + DAY, ONE) for each in ids),
        signals=tuple(Signal(each, T0, "mine", probability) for each in ids),
    )


@pytest.mark.parametrize(
    ("pack", "codes"),
    [
        (SOUND, []),
        (ten_markets(), []),
        (one_market([0.01] * 20, resolutions=END), []),
        (replace(SOUND, quotes=SOUND.quotes[:5] + SOUND.quotes[10:]), ["gaps"]),
        (replace(SOUND, markets=(*SOUND.markets, OTHER)), ["no-prices"]),
        (one_market([0.4] * 20, resolutions=END), ["flat-prices"]),
        (replace(SOUND, quotes=SOUND.quotes[:5]), ["old-last-price"]),
        (one_market([*MOVING, 1], resolutions=END), ["prices-after-the-end"]),
        (one_market([*MOVING[:-1], 1], resolutions=END), ["payout-as-price"]),
        (ten_markets(closes_at=T0 + DAY), ["close-is-resolution"]),
        (ten_markets(probability=0.9), ["signal-too-good"]),
        (with_post(likes=900), ["late-likes"]),
        (with_post(text="It will.\nEDIT: told you"), ["edited-posts"]),
        (with_post(text="This resolved YES"), ["outcome-in-post"]),
        (with_post(known_at=T0), ["posts-without-a-time"]),
        (with_post(known_at=T0 - 99 * DAY + 1), ["posts-out-of-range"]),
        (with_post(known_at=3_600), ["stray-dates", "posts-out-of-range"]),
        (with_book(0.9, 0.4, 0.45), ["price-outside-book"]),
        (with_book(0.1, 0.4, None), ["price-outside-book"]),
        (with_book(0.47, 0.4, 0.45), []),
        (one_market([0.3, 0.71] * 10, resolutions=END), ["both-tokens"]),
        (ten_markets(0.05, price=ONE // 20), ["outcomes-reversed"]),
        (replace(SOUND, posts=(POST, POST)), ["repeated-posts"]),
        (replace(SOUND, resolutions=()), ["nothing-resolved"]),
        (
            replace(
                SOUND, markets=(*SOUND.markets, OTHER), quotes=(Quote("n", T0, 9), *SOUND.quotes)
            ),
            ["old-last-price", "no-outcome"],
        ),
    ],
)
def test_each_fault_is_found_and_no_other(tmp_path, pack, codes):
    write_pack(pack, tmp_path)
    assert [finding.code for finding in check_pack(tmp_path).findings] == codes


@pytest.mark.parametrize(
    ("file", "row", "named", "way_round"),
    [
        ("prices", "m,1970-01-01,0.4", "prices: m at 1970-01-01", "start"),
        ("prices", "m,0026-01-01,0.4", "prices: m at 0026-01-01", "start"),
        ("posts", "2206-01-01,news,,Hi", "posts: 2206-01-01", "until"),
    ],
)
def test_a_stray_date_is_named_before_any_tick(tmp_path, file, row, named, way_round):
    write_pack(SOUND, tmp_path)
    with (tmp_path / f"{file}.csv").open("a") as table:
        table.write(f"{row}\n")
    assert check_pack(tmp_path).findings[0].examples[0].startswith(named)
    with pytest.raises(engine.InputError, match=named) as refusal:
        engine.backtest(tmp_path, strategy=lambda ctx: None)
    advised = str(refusal.value).rstrip(".").split()[-1]
    assert engine.backtest(tmp_path, strategy=lambda ctx: None, **{way_round: advised}).ticks <= 22


def test_a_backtest_warns_of_a_late_outcome_and_a_price_outside_its_book(tmp_path, caplog):
    late = (Resolution("m", T0 + 400 * DAY, ONE),)
    write_pack(replace(with_book(0.9, 0.4, 0.45), resolutions=late), tmp_path)
    assert engine.backtest(tmp_path, strategy=lambda ctx: None).ticks == 401
    assert (
        "adds 381 nearly empty ticks" in caplog.text
        and "0.9, beside a bid of 0.4 and an ask" in caplog.text
    )


@pytest.mark.further
@pytest.mark.parametrize(
    "days", ["0001-01-01 0001-01-02 0001-01-03", "9999-12-28 9999-12-29 9999-12-30"]
)
def test_a_report_at_either_end_of_the_calendar(tmp_path, days):
    first, second, end = days.split()
    (tmp_path / "markets.csv").write_text(
        f"market_id,question,resolved_at,outcome\nm,Q?,{end},no\n"
    )
    (tmp_path / "prices.csv").write_text(f"market_id,time,price\nm,{first},0.4\nm,{second},0.5\n")
    engine.backtest(tmp_path, agents=10)
    write_report("last", tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("base", ["", "0x"])
def test_a_number_of_thousands_of_digits_is_bad_input(tmp_path, base):
    (config := tmp_path / "huge.toml").write_text(f"[crowd]\nagents = {base}{'9' * 5_000}\n")
    with pytest.raises(engine.InputError, match=r"huge\.toml.* thousands of digits"):
        engine.simulate(configs=[config])
