"""Looking up runs."""

from pathlib import Path

import tomli_w

from swarmdesk.agents.models import templates
from swarmdesk.core import files
from swarmdesk.core.database import snapshot
from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.engine.analysis.summary import Summary, summarise
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.store import reader


@snapshot()
def list_runs() -> list[Summary]:
    """Every run, newest first, with those that are unfinished."""
    return [summarise(run) for run in reader.all_runs()]


@snapshot()
def get_run(run: str = "last") -> Summary:
    """A run's summary."""
    return summarise(reader.find_run(run))


def get_prompt(run: str | None = None) -> str:
    """The template of the models' instructions: the built-in one, or the one that a run used."""
    if run is None:
        return templates.built_in()
    row = reader.find_run(run)
    if not (prompt := row.settings["llm"].get("prompt")):
        raise InputError(f"Run {row.run_id} stores no template: it has no model, or is from 0.1.")
    return str(prompt)


def write_settings(run: str, path: str | Path) -> None:
    """Save the run's settings as a TOML file that `configs` and `--config` take."""
    settings = revive(Settings, reader.find_run(run).settings)
    saved = settings.model_dump(exclude_none=True)
    if not settings.world.subjects:
        del saved["world"]  # a backtest has none, and its empty one would erase a scenario's
    files.write_text(Path(path), tomli_w.dumps(saved))
