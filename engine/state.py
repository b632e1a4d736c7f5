"""The whole state of a run. It holds no file or connection, so pickling it is a checkpoint.

The crowd and the desk are built, and their libraries loaded, only for a run that uses them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.trading import context, loading
from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.agents.trading.broker import Broker
from swarmdesk.agents.trading.loading import DESK_NAME, Strategy
from swarmdesk.agents.trading.ordering import OrderEntry
from swarmdesk.agents.trading.trader import Trader
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.worlds.world import World
from swarmdesk.market.book_venue import BookVenue
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import micros
from swarmdesk.market.pool_venue import PoolVenue
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.market.tape import Tape
from swarmdesk.market.venue import Venue
from swarmdesk.memory.priors import Priors

if TYPE_CHECKING:
    from swarmdesk.agents.crowd.crowd import Crowd
    from swarmdesk.agents.desk.desk import Desk
    from swarmdesk.engine.social import Social


@dataclass
class Run:
    run_id: str
    seed: int
    settings: Settings
    score_from: Time | None
    world: World
    journal: str
    venue: Venue
    trader: Trader
    broker: Broker
    gateway: Gateway
    strategies: Mapping[str, Strategy]  # by name: a fork may change from one to another
    params: Mapping[str, object]
    social: "Social | None" = None
    desk: "Desk | None" = None
    ticks: int = 0  # those done
    digest: str = ""

    @property
    def strategy(self) -> Strategy:
        return self.strategies[self.settings.strategy.name]

    @property
    def crowd(self) -> "Crowd":
        if self.social is None:
            raise InputError(f"Run {self.run_id} has no crowd: its strategy does not use the desk.")
        return self.social.crowd

    def enlist(self, market: Market, opening: Quote) -> None:
        """Tell the strategy of a market that the venue has listed."""
        if market.market_id not in self.trader.tape.slots:  # a replay venue keeps the tape itself
            self.trader.tape.list_market(market, opening)
        context.open_market(self.broker, market, opening)
        if self.desk:
            self.desk.open_file(market, opening)


def new_run(
    run_id: str,
    seed: int,
    settings: Settings,
    world: World,
    score_from: Time | None = None,
    strategies: Mapping[str, Strategy] | None = None,
    own_journal: bool = False,
) -> Run:
    """With `own_journal` it may read a named journal, but does not teach it."""
    name, simulated = settings.strategy.name, world.kind == "simulated"
    strategies = strategies or {name: loading.find_strategy(name)}
    venue, bankroll = _venue(settings, simulated), micros(settings.desk.bankroll)
    venue.ledger.issue(DESK, bankroll)
    tape = venue.tape if isinstance(venue, ReplayVenue) else Tape()
    trader = Trader(venue, tape, settings.desk, Account(equity=bankroll, peak=bankroll))
    control = settings.memory.mode == "shuffled"
    run = Run(
        run_id,
        seed,
        settings,
        score_from,
        world,
        run_id if own_journal or control else settings.memory.journal or run_id,
        venue,
        trader,
        Broker(
            f"{run_id} {id(trader)}", trader, OrderEntry(trader), settings.venue, settings.feeds
        ),
        Gateway(run_id, settings.llm, settings.spending, to_go_on="resume"),
        strategies,
        params_of(strategies[name], settings),
    )
    if uses_desk(settings, strategies):
        run.desk = _desk(run, control)
    if run.desk or simulated:
        from swarmdesk.engine.social import gather

        run.social = gather(seed, settings, venue, run.gateway, trades=simulated)
        run.social.desk = run.desk
    return run


def params_of(strategy: Strategy, settings: Settings) -> dict[str, object]:
    if strategy.name != DESK_NAME:
        return loading.bound(strategy, settings.strategy.params)
    if settings.strategy.params:
        raise InputError("The desk takes no --param: it has the settings under desk and debate.")
    return {}


def uses_desk(settings: Settings, strategies: Mapping[str, Strategy]) -> bool:
    return settings.strategy.desk or any(
        name == DESK_NAME or loading.asks_the_desk(each.function)
        for name, each in strategies.items()
    )


def priors_of(settings: Settings, world: World) -> Priors:
    return Priors(dict(settings.desk.weights), world.kind == "simulated")


def _venue(settings: Settings, simulated: bool) -> Venue:
    if not simulated:
        return ReplayVenue(Ledger(), settings.venue)
    subsidy = micros(settings.venue.liquidity) * settings.crowd.agents
    if settings.venue.kind == "book":
        return BookVenue(Ledger(), settings.venue, subsidy)
    return PoolVenue(Ledger(), subsidy, settings.venue.fee_rate)


def _desk(run: Run, control: bool) -> "Desk":
    from swarmdesk.agents.desk.desk import Desk
    from swarmdesk.agents.desk.learning.reflection import JournalRef
    from swarmdesk.memory.recall import Recall

    settings, world = run.settings, run.world
    return Desk(
        settings.desk,
        settings.debate,
        run.trader.account,
        Recall(run.seed, settings.memory, world.world_id, priors_of(settings, world)),
        JournalRef(run.journal, run.run_id, world.kind, world.world_id, control),
        run.gateway,
    )
