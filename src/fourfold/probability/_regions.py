"""Regions on a wall. Shapely does their geometry."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from fourfold._arrays import Floats
from fourfold._wording import quoted
from fourfold.errors import InputError
from fourfold.inputs._settings import number, positive
from fourfold.tallies._combinations import Combinations

_CORNERS = 8192  # of a round region, whose area is then within one part in ten million
_SLIVER = 1e-6  # of the smallest region: what two outlines that only touch can leave
_FARTHEST = 1e50  # so that areas neither overflow nor vanish


def _coordinate(value: object, name: str) -> float:
    if abs(checked := number(value, name)) > _FARTHEST:
        raise InputError(f"{name} must lie between {-_FARTHEST:g} and {_FARTHEST:g}.")
    return float(checked)


class Region(ABC):
    @abstractmethod
    def _outline(self) -> Floats:
        """The corners, as rows of x and y."""

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            name = f"The {type(self).__name__.lower()}'s {field.name}"
            value = _coordinate(getattr(self, field.name), name)
            if field.name in ("radius", "width", "height"):
                positive(value, name)
            object.__setattr__(self, field.name, value)


@dataclass(frozen=True)
class Ellipse(Region):
    """An elliptical region of the wall.

    Args:
        x: The horizontal place of its centre.
        y: The vertical place of its centre.
        width: Its full width, before it is turned.
        height: Its full height, before it is turned.
        angle: The degrees that it is turned anticlockwise.

    Examples:
        >>> print(Ellipse(0.5, 0.5, 0.8, 0.4, angle=30))
        an ellipse of 0.8 by 0.4 around (0.5, 0.5), turned 30 degrees
    """

    x: float
    y: float
    width: float
    height: float
    angle: float = 0

    def _outline(self) -> Floats:
        turns = np.linspace(0, 2 * math.pi, _CORNERS, endpoint=False)
        rim = (self.width * np.cos(turns) + 1j * self.height * np.sin(turns)) / 2
        points = complex(self.x, self.y) + rim * np.exp(1j * math.radians(self.angle))
        return np.column_stack([points.real, points.imag])

    def __str__(self) -> str:
        turned = f", turned {self.angle:g} degrees" if self.angle else ""
        size = f"{self.width:g} by {self.height:g}"
        return f"an ellipse of {size} around ({self.x:g}, {self.y:g}){turned}"


@dataclass(frozen=True)
class Circle(Region):
    """A circular region of the wall.

    Args:
        x: The horizontal place of its centre.
        y: The vertical place of its centre.
        radius: Its radius, in the wall's units.

    Examples:
        >>> print(Circle(0.5, 0.5, 0.25))
        a circle of radius 0.25 around (0.5, 0.5)
    """

    x: float
    y: float
    radius: float

    def _outline(self) -> Floats:
        return Ellipse(self.x, self.y, 2 * self.radius, 2 * self.radius)._outline()

    def __str__(self) -> str:
        return f"a circle of radius {self.radius:g} around ({self.x:g}, {self.y:g})"


@dataclass(frozen=True)
class Rectangle(Region):
    """A rectangular region, or the wall itself.

    Args:
        x: The place of its left side.
        y: The place of its bottom side.
        width: How far it reaches to the right.
        height: How far it reaches upward.

    Examples:
        >>> print(Rectangle(0, 0, 0.5, 1))
        a rectangle of 0.5 by 1 from (0, 0)
    """

    x: float
    y: float
    width: float
    height: float

    def _outline(self) -> Floats:
        square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
        return np.asarray(square * (self.width, self.height) + (self.x, self.y))

    def __str__(self) -> str:
        return f"a rectangle of {self.width:g} by {self.height:g} from ({self.x:g}, {self.y:g})"


@dataclass(frozen=True)
class Polygon(Region):
    """A region of the wall with straight sides, which must not cross.

    Args:
        corners: Three or more pairs of x and y, in order around it.

    Examples:
        >>> print(Polygon([(0, 0), (1, 0), (0, 1)]))
        a polygon of 3 corners
    """

    corners: Sequence[tuple[float, float]]

    def __post_init__(self) -> None:
        import shapely

        corners = np.array(self.corners, object)
        if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 3:
            raise InputError("A polygon needs three or more corners, each a pair of x and y.")
        pairs = [tuple(_coordinate(x, "A polygon's corner") for x in pair) for pair in corners]
        object.__setattr__(self, "corners", tuple(pairs))
        if not (shape := shapely.Polygon(pairs)).is_valid:
            raise InputError(
                f"The polygon's sides cross, or enclose nothing: {shapely.is_valid_reason(shape)}. "
                "List its corners in order around it."
            )

    def _outline(self) -> Floats:
        return np.array(self.corners, float)

    def __str__(self) -> str:
        return f"a polygon of {len(self.corners)} corners"


def shapes_on(wall: Rectangle, regions: Mapping[str, Region]) -> dict[str, Any]:
    """What lies on the wall of each region."""
    import shapely

    bounds, shapes = shapely.Polygon(wall._outline()), {}
    for name, region in regions.items():
        shapes[name] = shapely.make_valid(shapely.Polygon(region._outline())) & bounds
        if not shapes[name].area:
            raise InputError(f"No part of {quoted(name)}, {region}, is on the wall, {wall}.")
    return shapes


def pieces_of(wall: Rectangle, shapes: Mapping[str, Any]) -> tuple[list[Any], Combinations]:
    """The part of the wall in each combination of regions, and their areas, in one order."""
    import shapely

    least = _SLIVER * min(shape.area for shape in shapes.values())
    pieces: dict[tuple[int, ...], Any] = {(): shapely.Polygon(wall._outline())}
    for shape in shapes.values():
        pieces = {
            (*key, code): part
            for key, piece in pieces.items()
            for code, part in enumerate((piece & shape, piece - shape))
            if part.area > least
        }
    areas = np.array([piece.area for piece in pieces.values()])
    codes = list(np.array(list(pieces)).T)
    values: dict[str, Any] = dict.fromkeys(shapes, (True, False))
    return list(pieces.values()), Combinations.of_rows(values, codes, areas, "area")


def rings_of(shapes: Sequence[Any]) -> list[Floats]:
    """The outline of these shapes together, as few points, with any holes wound the other way."""
    import shapely
    from shapely.geometry.polygon import orient

    whole = shapely.union_all(shapes)
    parts = shapely.get_parts(whole.simplify(math.sqrt(whole.area) / 2000))
    polygons = [orient(part) for part in parts if isinstance(part, shapely.Polygon) and part.area]
    return [np.array(ring.coords) for x in polygons for ring in (x.exterior, *x.interiors)]
