"""Finds the names in sentences, with a small model that runs on this machine."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from swarmdesk.core import host
from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.what_if import EntityKind

DEFAULT_MODEL = "dslim/bert-base-NER"
MODEL_VARIABLE = "SWARMDESK_EXTRACTION_MODEL"
KINDS: dict[str, EntityKind] = {"PER": "person", "ORG": "organisation", "LOC": "place"}
SURE = 0.5


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    kind: EntityKind


def model_name() -> str:
    return os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL


def find_names(texts: Sequence[str], on_progress: Callable[[int, int], None]) -> list[list[Span]]:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError("Finding names in documents needs the extra: pip install '.[torch]'.")
    on_progress(0, len(texts))
    with host.loading_models(), host.log_level("transformers", logging.ERROR):
        tagger, found = _load(model_name()), []
        for done, text in enumerate(texts, 1):
            spans = [
                Span(tag["start"], tag["end"], KINDS[tag["entity_group"]])
                for tag in tagger(text)
                if tag["entity_group"] in KINDS and tag["score"] >= SURE
            ]
            found.append([span for span in spans if 1 < span.end - span.start <= 100])
            on_progress(done, len(texts))
    return found


@cache
def _load(name: str) -> Any:
    import transformers

    def tagger(offline: bool) -> Any:
        model, tokenizer = (
            part.from_pretrained(name, local_files_only=offline)
            for part in (transformers.AutoModelForTokenClassification, transformers.AutoTokenizer)
        )
        return transformers.pipeline(
            "token-classification",
            model,
            tokenizer=tokenizer,
            aggregation_strategy="first",
            device="cpu",
        )

    if not Path(name).is_dir():
        with suppress(OSError, ValueError):
            return tagger(offline=True)
        logging.getLogger("swarmdesk").warning(
            "Downloading the extraction model %s from huggingface.co, once.", name
        )
    try:
        return tagger(offline=False)
    except Exception as error:  # the hub passes on its HTTP client's errors, and changes client
        raise InputError(
            f"Could not load the extraction model {name}: {error}\n"
            f"To use a local copy, set {MODEL_VARIABLE} to its folder."
        ) from error
