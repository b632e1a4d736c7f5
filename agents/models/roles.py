"""The roles that a model can take, and the tasks that each is given."""

from typing import Literal, get_args

Panel = Literal["generalist", "chartist", "reporter", "pollster", "historian"]
Debate = Literal[
    Panel, "bull", "bear", "manager", "reviewer", "judge", "editor", "proposer", "specialist"
]
Risk = Literal["aggressive", "conservative", "neutral"]
RoutedRole = Literal[Debate, "debate", "panel"]
Role = Literal[RoutedRole, Risk, "risk", "portfolio", "reflector", "reader", "voices"]
GROUPS = {"debate": get_args(Debate), "panel": get_args(Panel), "risk": get_args(Risk)}
TASKS = {
    "opening": ("bull", "bear"),
    "rebuttal": ("bull", "bear"),
    "forecast": (*get_args(Panel), "manager", "editor", "proposer", "specialist"),
    "review": ("reviewer",),
    "comparison": ("judge",),
    "ruling": ("judge",),
    "stake": (*get_args(Risk), "portfolio"),
    "reflection": ("reflector",),
    "reading": ("reader",),
}
