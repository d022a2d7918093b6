import math

import numpy as np
import pytest
from pytest import approx

import fourfold as ff
from fourfold.probability import Circle, Ellipse, Polygon, Rectangle, throw_darts

A, B = {"a": True}, {"b": True}
PAIR = {"a": Circle(0.4, 0.5, 0.2), "b": Circle(0.6, 0.5, 0.2)}
LENS = (2 * math.pi / 3 - math.sqrt(3) / 2) / math.pi  # of circles through each other's centres


@pytest.mark.parametrize(
    ("region", "area"),
    [
        (Circle(0.5, 0.5, 0.3), math.pi * 0.09),
        (Circle(0, 0, 1), math.pi / 4),
        (Ellipse(0.5, 0.5, 0.8, 0.2, angle=40), math.pi * 0.04),
        (Rectangle(0.1, 0.2, 0.5, 0.3), 0.15),
        (Polygon([(0, 0), (1, 0), (0.5, 0.25), (0.5, 1)]), 0.3125),
    ],
)
def test_darts_and_areas_agree_with_geometry(region, area):
    darts = throw_darts({"a": region}, 20_000, spread="sobol")
    assert darts.areas.p(A).value == approx(area, rel=1e-6)
    assert darts.table.p(A).value == approx(area, abs=0.002)


def test_an_ellipse_turns_anticlockwise():
    darts = throw_darts({"a": Ellipse(0.5, 0.5, 1, 0.05, 45), "b": Rectangle(0.6, 0.6, 1, 1)})
    assert darts.areas.p(B, given=A).value > 0.2


def test_estimates_converge_and_even_darts_converge_faster():
    def error(throws, spread):
        games = (throw_darts(PAIR, throws, spread=spread, seed=seed) for seed in range(12))
        return math.sqrt(np.mean([(game.table.p(A, given=B).value - LENS) ** 2 for game in games]))

    assert throw_darts(PAIR).areas.p(A, given=B).value == approx(LENS, rel=1e-6)
    assert 3 * error(16_000, "sobol") < error(16_000, "uniform") < error(250, "uniform") / 3


@pytest.mark.parametrize("turn", [0, 0.3, 1])
def test_nested_and_disjoint_regions_are_exact_even_where_they_touch(turn):
    for distance, probability in ((0.2, 1), (0.4, 0)):
        small = Circle(0.4 + distance * math.cos(turn), 0.4 + distance * math.sin(turn), 0.1)
        darts = throw_darts({"a": Circle(0.4, 0.4, 0.3), "b": small})
        assert darts.table.p(A, given=B).value == darts.areas.p(A, given=B).value == probability


def test_a_seed_fixes_the_throws_and_they_fill_any_wall():
    wall = Rectangle(-2, 0, 4, 1)
    first, again, other = (throw_darts(PAIR, wall=wall, seed=seed) for seed in (1, 1, 2))
    assert first.to_dict() == again.to_dict() != other.to_dict()
    assert first.points.mean(axis=0) == approx([0, 0.5], abs=0.05)
    assert first.areas.p(A).value == approx(math.pi * 0.04 / 4)


def test_a_region_that_no_dart_hits_is_an_undefined_condition():
    darts = throw_darts(PAIR | {"b": Circle(0.5, 0.5, 1e-4)}, 10)
    assert math.isnan(darts.table.p(A, given=B).value)
    assert "never occurs" in str(darts)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: Circle(0, 0, -1), "radius"),
        (lambda: Rectangle(0, math.inf, 1, 1), "rectangle's y"),
        (lambda: Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), "sides cross"),
        (lambda: Polygon([(0, 0), (1, 1)]), "three or more"),
        (lambda: throw_darts({"a": Circle(5, 5, 1)}), "on the wall"),
        (lambda: throw_darts({"a": (0.5, 0.5, 1)}), "must be a Circle"),
        (lambda: throw_darts(PAIR, 10**9), "limit"),
    ],
)
def test_refusals(attempt, words):
    with pytest.raises(ff.InputError, match=words):
        attempt()
