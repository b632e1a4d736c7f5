"""Where a pack's data came from."""

import logging
from pathlib import Path

from swarmdesk.core.cells import shown
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import read_table
from swarmdesk.engine.config.recipe import ORIGINS, SAMPLE, Provenance
from swarmdesk.engine.packs.layout import PROVENANCE

log = logging.getLogger("swarmdesk")


def read_provenance(source: str) -> Provenance | None:
    """A pack of several parts is invented if any of them is."""
    if source == SAMPLE or not (path := PROVENANCE.find(Path(source))):
        return None
    try:
        table = read_table(path, PROVENANCE.required, PROVENANCE.optional)
    except InputError as error:  # an older pack may have a file of that name
        log.warning("The provenance is left out. %s", error)
        return None
    origins = [origin.casefold() for origin in table.texts("origin")]
    for index, origin in enumerate(origins):
        if origin not in ORIGINS:
            cause = f"{shown(origin)} is not one of {', '.join(ORIGINS)}."
            raise table.error(index, "origin", cause)
    note = " ".join(filter(None, table.cells["note"]))
    return next((Provenance(origin=each, note=note) for each in ORIGINS if each in origins), None)
