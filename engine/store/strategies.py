"""The source of each strategy that has run. A file that has since gone is run from this copy."""

from contextlib import suppress

from pydantic import BaseModel, JsonValue
from sqlmodel import Session, col, select

from swarmdesk.agents.trading import loading
from swarmdesk.agents.trading.loading import DESK_NAME, Strategy
from swarmdesk.core.bulk import insert_absent
from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.store.tables import RunRow, StrategyRow


class StrategyUsed(BaseModel, frozen=True):
    name: str = DESK_NAME
    params: dict[str, JsonValue] = {}
    file: str | None = None
    changed: bool = False  # the file is no longer as it was in the run


def strategies_of(recipe: Recipe) -> dict[str, Strategy]:
    names = (
        each.strategy.name for each in (*(s.settings for s in recipe.earlier), recipe.settings)
    )
    return {name: found_or_kept(name) for name in dict.fromkeys(names)}


def keep(strategy: Strategy) -> None:
    if strategy.digest:
        names = ("name", "digest", "path", "source", "pickled")
        with database().begin() as connection:
            insert_absent(
                connection, StrategyRow, {name: getattr(strategy, name) for name in names}
            )


def kept(name: str, digest: str | None = None) -> Strategy | None:
    """Without a digest, the latest of that name."""
    query = select(StrategyRow).filter_by(name=name, **({"digest": digest} if digest else {}))
    with Session(database()) as session:
        row = session.exec(query.order_by(col(StrategyRow.number).desc())).first()
    return Strategy(row.name, row.path, row.source, row.pickled) if row else None


def kept_for(run: RunRow) -> Strategy | None:
    return kept(run.settings["strategy"]["name"], run.strategy) if run.strategy else None


def used_by(run: RunRow) -> StrategyUsed:
    chosen, strategy = run.settings.get("strategy", {}), kept_for(run)
    changed = bool(strategy and strategy.path)
    if strategy and strategy.path:
        with suppress(OSError, InputError):
            changed = loading.read_source(strategy.path) != strategy.source
    return StrategyUsed(
        name=loading.title(chosen.get("name", DESK_NAME)),
        params=chosen.get("params", {}),
        file=(strategy and strategy.path) or None,
        changed=changed,
    )


def found_or_kept(name: str) -> Strategy:
    try:
        return loading.find_strategy(name)
    except FileNotFoundError as error:
        if strategy := kept(name):
            return strategy
        raise InputError(f"There is no strategy file {error.filename or name}.") from None
