"""Probability tables, and darts to fill them with. The names in `__all__` are kept for good."""

from fourfold.probability._darts import Darts, throw_darts
from fourfold.probability._events import Event
from fourfold.probability._independence import Independence
from fourfold.probability._regions import Circle, Ellipse, Polygon, Rectangle
from fourfold.probability._table import ProbabilityTable

__all__ = [
    "Circle",
    "Darts",
    "Ellipse",
    "Event",
    "Independence",
    "Polygon",
    "ProbabilityTable",
    "Rectangle",
    "throw_darts",
]
