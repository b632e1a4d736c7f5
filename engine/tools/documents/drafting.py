"""`scenario new`: documents and a question in, a scenario file out."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from swarmdesk.core import files
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.engine.config.layers import combine, override_layer, user_layers
from swarmdesk.engine.config.questions import check_question
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.config.world import WorldSettings
from swarmdesk.engine.tools.documents import asking, names, offline
from swarmdesk.engine.tools.documents.findings import completed
from swarmdesk.engine.tools.documents.reading import read_documents
from swarmdesk.engine.tools.documents.writing import scenario_text
from swarmdesk.engine.tools.scenarios import Scenario, get_scenario

SEEDS = 8


def new_scenario(
    documents: Sequence[str | Path],
    question: str,
    *,
    out: str | Path | None = None,
    price: float = 0.5,
    force: bool = False,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Scenario:
    """Write a what-if to `out`: by default, the first document's name with `.toml`.

    The settings name the language model that reads the documents, if any. None is written out.
    """
    paths, question = [Path(each) for each in documents], check_question(question)
    if not paths:
        raise InputError("A scenario needs at least one document.")
    if not 0.01 <= price <= 0.99:
        raise InputError(f"--price lies between 0.01 and 0.99, not {price}.")
    settings = _model_settings(configs, overrides)
    sentences = read_documents(paths)
    target = Path(f"{paths[0].stem}.toml" if out is None else out)
    _check_target(target, paths, force)
    report = partial(progress or silent, "Reading")
    if settings.llm.name:
        found = asking.extract(sentences, question, settings, report)
    else:
        found = offline.extract(sentences, question, price, report)
    method = settings.llm.name or names.model_name()
    found, passages = completed(found, sentences)
    if not found.claims and all(entity.stance is None for entity in found.entities):
        raise InputError(
            "The documents name no stakeholder, and say nothing for or against the question. "
            "They must be in English, and the question should use their words."
        )
    world = WorldSettings(
        question=question, price=price, seeds=SEEDS, passages=passages, **vars(found)
    )
    files.write_text(target, scenario_text(world, [path.name for path in paths], method))
    return get_scenario(target)


def _model_settings(
    configs: Sequence[str | Path], overrides: Mapping[str, object] | None
) -> Settings:
    settings = combine(user_layers(configs, overrides, None, None))
    for key in override_layer(overrides or {}).values:
        if not key.startswith(("llm.", "spending.")):
            raise InputError(
                f"Here --set takes only llm.* and spending.*. Set {key} in the file, or when you "
                "simulate it."
            )
    return settings


def _check_target(target: Path, documents: Sequence[Path], force: bool) -> None:
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: --out takes a file, in a folder that exists.")
    if target.exists() and any(map(target.samefile, documents)):
        raise InputError(f"{target} is one of the documents. Give --out another file.")
    if target.exists() and not force:
        raise InputError(f"{target} exists, and may hold your edits. Use --out, or --force.")
