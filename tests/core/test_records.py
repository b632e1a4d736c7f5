import pickle
from dataclasses import FrozenInstanceError, dataclass, field, replace

import pytest

from swarmdesk.core.records import quick_init


@quick_init
@dataclass(frozen=True, slots=True)
class Parcel:
    name: str
    size: int = 1
    tags: list[str] = field(default_factory=list)


def test_a_quickly_built_record_is_an_ordinary_frozen_dataclass():
    parcel = Parcel("a", size=2)
    assert type(parcel) is Parcel
    assert parcel == pickle.loads(pickle.dumps(parcel)) == replace(Parcel("a"), size=2)
    assert parcel.tags == []
    assert parcel.tags is not Parcel("b").tags
    with pytest.raises(FrozenInstanceError):
        parcel.size = 3
    with pytest.raises(TypeError, match="name"):
        Parcel()


def test_a_subclass_keeps_its_class():
    class Letter(Parcel):
        pass

    assert (type(Letter("a")), Letter("a").tags) == (Letter, [])
