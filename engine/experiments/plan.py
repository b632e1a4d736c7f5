"""What an experiment is to run: its arms and its seeds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path

from pydantic import BaseModel

from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.engine.config.layers import Layer, override_layer, read_layer
from swarmdesk.engine.config.recipe import Recipe

MAX_ARMS = 200
MAX_SEEDS = 10_000


class Arm(BaseModel, frozen=True):
    name: str
    recipe: Recipe  # with the first seed


class Plan(BaseModel, frozen=True):
    arms: list[Arm]  # the others are compared with the first
    seeds: list[int]
    metrics: list[str]

    @property
    def simulated(self) -> bool:
        return self.arms[0].recipe.world == "simulated"

    def design(self) -> str:
        """The same for the same request, even after its journals have grown."""
        unpinned = self.model_dump_json(exclude={"arms": {"__all__": {"recipe": {"pin"}}}})
        return fingerprint(unpinned)


def arm_layers(
    below: Sequence[Layer],
    files: Sequence[str | Path],
    above: Sequence[Layer],
    vary: Mapping[str, Sequence[object]],
) -> dict[str, list[Layer]]:
    """By name, each file crossed with each combination of the varied values."""
    names = _distinct([Path(file).stem for file in files], [str(file) for file in files])
    desks = [(name, [read_layer(file)]) for name, file in zip(names, files, strict=True)]
    if len(desks) == 1 and not vary:
        desks.insert(0, ("base", []))
    count = max(1, len(desks)) * prod(len(values) for values in vary.values())
    if count < 2:
        raise InputError(
            "An experiment needs two arms or more: give --vary KEY=A,B or --arm FILE --arm FILE."
        )
    if count > MAX_ARMS:
        raise InputError(f"That makes {count:,} arms, and an experiment may have {MAX_ARMS}.")
    labels, layers = [], []
    for (desk, own), values in product(desks or [("", [])], product(*vary.values())):
        chosen = dict(zip(vary, values, strict=True))
        words = [desk, *(f"{key}={value}" for key, value in chosen.items())]
        labels.append(" ".join(words).strip())
        layers.append([*below, *own, *above, Layer("--vary", override_layer(chosen).values)])
    numbered = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
    return dict(zip(_distinct(labels, numbered), layers, strict=True))


def _distinct(names: Sequence[str], fallbacks: Sequence[str]) -> list[str]:
    uses = Counter(names)
    return [
        name if uses[name] == 1 else other for name, other in zip(names, fallbacks, strict=True)
    ]
