"""Loads the pickles of release 0.1.0, which name private classes by where they then were.

Later pickles hold only public names and saved tallies. The old ones also name the tallies' classes
and the registry's `_unpickled`: if one of those moves, a test fails until it is listed here.
"""

import sys
from collections.abc import Callable
from threading import Lock
from types import ModuleType
from typing import Any

from fourfold.analysis._predictions import EvaluationSettings
from fourfold.comparison._scorer import Scorer
from fourfold.evaluation._accumulator import Accumulator
from fourfold.evaluation._confusion import Confusion
from fourfold.evaluation._tally import Tally
from fourfold.tallies._running import RunningTally
from fourfold.tallies._weight_sums import WeightSums

_RENAMED_FIELDS = {"mass": "sums", "asked": "spec", "view": "settings"}


def _rename_fields(value: object) -> None:
    """In place, in this object and in every part of a tally that it holds."""
    if isinstance(value, list | tuple):
        for item in value:
            _rename_fields(item)
    elif type(value).__module__.startswith("fourfold.tallies"):
        state = vars(value)
        for name in [*state]:
            _rename_fields(state[name])
            state[_RENAMED_FIELDS.get(name, name)] = state.pop(name)


def _migrating_to(current: type, **added: Callable[[], object]) -> type:
    """A class whose instances turn into `current` ones as they are unpickled.

    `added` makes each field that the release lacked.
    """

    class Released:
        def __setstate__(self, state: dict[str, Any]) -> None:
            _rename_fields([*state.values()])
            vars(self).update({_RENAMED_FIELDS.get(x, x): y for x, y in state.items()})
            vars(self).update({name: make() for name, make in added.items()})
            self.__class__ = current

    return Released


_MOVED: dict[str, dict[str, type]] = {
    "fourfold.workflows": {},
    "fourfold.workflows._accumulator": {"Accumulator": _migrating_to(Accumulator, _lock=Lock)},
    "fourfold.workflows._scorer": {"_Scorer": _migrating_to(Scorer)},
    "fourfold.results": {},
    "fourfold.results._tally": {"Tally": _migrating_to(Tally)},
    "fourfold.results._confusion": {"Confusion": _migrating_to(Confusion)},
    "fourfold.analysis._view": {"View": EvaluationSettings},
    "fourfold.tallies._mass": {"Mass": WeightSums},
    "fourfold.tallies._running": {"Running": RunningTally},
}

for _module, _classes in _MOVED.items():
    vars(sys.modules.setdefault(_module, ModuleType(_module))).update(_classes)
