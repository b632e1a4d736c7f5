"""What a training is to do, and its log: that on the first line, then an arrival a line."""

import math
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from pydantic_core import from_json

from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.engine.analysis.scoring import Floats
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.experiments.metrics import totals_of, values_of
from swarmdesk.engine.experiments.plan import MAX_SEEDS
from swarmdesk.engine.experiments.trials import Trial
from swarmdesk.engine.tuning.learner import Learner
from swarmdesk.engine.tuning.parameters import Parameter, with_values
from swarmdesk.engine.tuning.training import Arrival

Reward = Literal["growth", "skill"]
RUIN = 0.01  # the least share of the bankroll that a run counts as keeping


class TrainingPlan(BaseModel, frozen=True, serialize_by_alias=True):
    recipe: Recipe  # the desk at the start; its seed is the training's
    parameters: list[Parameter] = Field(min_length=1, alias="knobs")  # as logs spell it
    reward: Reward
    updates: int = Field(ge=1, le=100_000)
    batch: int = Field(ge=2, le=10_000)
    group: int = Field(ge=2, le=1_000)
    test_seeds: int = Field(ge=2, le=MAX_SEEDS)
    width: int = Field(1, ge=1, le=10_000)  # the rollouts in flight

    def learner(self) -> Learner:
        reach = np.array([parameter.reach for parameter in self.parameters])
        return Learner(self.recipe.seed, reach, self.group, self.batch)

    def values_at(self, point: Floats) -> dict[str, float]:
        return {
            parameter.key: parameter.at(float(at))
            for parameter, at in zip(self.parameters, point, strict=True)
        }

    def recipe_at(self, point: Floats, seed: int) -> Recipe:
        settings = with_values(self.recipe.settings, self.values_at(point))
        return self.recipe.model_copy(update={"settings": settings, "seed": seed})

    def reward_of(self, trial: Trial) -> float:
        values = values_of(totals_of(trial))
        if self.reward == "skill":
            return values["skill"] or 0.0
        # Plain profit would always favour a larger stake; its logarithm is what Kelly maximises.
        kept = 1 + (values["pnl"] or 0.0) / self.recipe.settings.desk.bankroll
        return math.log(max(kept, RUIN))


def read_log(path: Path) -> tuple[TrainingPlan, list[Arrival]]:
    number, arrivals = 1, []
    try:
        with path.open(encoding="utf-8-sig") as file:
            plan = revive(TrainingPlan, from_json(file.readline()))
            for line in file:
                number += 1
                if line.strip():
                    arrivals.append(revive(Arrival, from_json(line)))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path}, line {number}: this is not as `tune` logs it.") from error
    return plan, arrivals
