"""The docstrings and signatures that the API reference is generated from."""

import inspect
import re
from typing import Any

import pytest

import fourfold as ff

# Users call these classes themselves. The others are only ever returned to them.
CONSTRUCTED = [
    "Accumulator",
    "Confusion",
    "Rates",
    "File",
    "Event",
    "Circle",
    "Ellipse",
    "Polygon",
    "Rectangle",
]


def public_callables():
    for package in (ff, ff.metrics, ff.probability):
        for name in package.__all__:
            thing = getattr(package, name)
            if inspect.isfunction(thing) or name in CONSTRUCTED:
                yield name, thing
            if inspect.isclass(thing):
                for member, method in inspect.getmembers(thing, inspect.isroutine):
                    is_ours = (getattr(method, "__module__", None) or "").startswith("fourfold")
                    if is_ours and not member.startswith("_"):
                        yield f"{name}.{member}", method


CALLABLES = dict(public_callables())
each_callable = pytest.mark.parametrize("function", CALLABLES.values(), ids=CALLABLES)


def parameters_of(function):
    return [x for x in inspect.signature(function).parameters.values() if x.name != "self"]


@each_callable
def test_each_parameter_and_the_return_are_documented(function):
    text = inspect.getdoc(function)
    section = re.search(r"^Args:\n((?:    .*\n?)+)", text, re.MULTILINE)
    documented = re.findall(r"^    \**(\w+): \S", section[1] if section else "", re.MULTILINE)
    assert sorted(documented) == sorted(x.name for x in parameters_of(function))
    returns = inspect.signature(function).return_annotation
    assert inspect.isclass(function) or returns in (None, "None") or "\nReturns:\n" in text


@each_callable
def test_each_parameter_has_a_real_type(function):
    vague = (inspect.Parameter.empty, Any, "Any")
    assert not [x.name for x in parameters_of(function) if x.annotation in vague]
