"""Brings a database to this version's tables, through the migrations beside this file."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from swarmdesk.core.errors import InputError

REVISION = "0002"  # the last migration, known here so that an ordinary start need not load Alembic
MIGRATIONS = Path(__file__).with_name("migrations")
POSTGRES_LOCK = 7_301_001


def migrate(engine: Engine) -> None:
    with engine.connect() as connection:
        if _is_current(connection):
            return
    from alembic import command
    from alembic.config import Config

    with engine.begin() as connection:
        # Of two first commands one waits here; and a crash leaves no half of a migration.
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": POSTGRES_LOCK})
        if not _is_current(connection):
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, REVISION)


def _is_current(connection: Connection) -> bool:
    tables = inspect(connection).get_table_names()
    place = connection.engine.url.database
    if "alembic_version" not in tables:
        if "runs" in tables or "lessons" in tables:
            raise InputError(f"The database {place} holds tables that are not this program's.")
        return False
    found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found != REVISION and not any(
        each.name[:4] == found for each in MIGRATIONS.glob("versions/*.py")
    ):
        raise InputError(
            f"The database {place} is from a newer swarmdesk (format {found}, and this one reads "
            f"up to {REVISION}). It was left untouched: upgrade swarmdesk."
        )
    return bool(found == REVISION)
