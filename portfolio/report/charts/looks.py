"""How each line looks. A result has the same look in every chart."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

type Dash = Literal["solid", "dash", "dashdot", "dot"]


class Colour(NamedTuple):
    on_light: str
    on_dark: str


class Look(NamedTuple):
    colour: Colour
    dash: Dash = "solid"
    width: float = 1.3
    marker: int | None = None  # its number, where paper needs markers to tell many lines apart
    has_steps: bool = False
    is_reference: bool = False  # drawn behind the others


# The first six are Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = (
    Colour("#0072B2", "#4DA3E8"),
    Colour("#D55E00", "#F5854A"),
    Colour("#009E73", "#2FC49A"),
    Colour("#CC79A7", "#E59AC4"),
    Colour("#E69F00", "#F0C040"),
    Colour("#56B4E9", "#A5DEF8"),
    Colour("#882255", "#D9527F"),
    Colour("#332288", "#9688F0"),
    Colour("#999933", "#B9C95A"),
    Colour("#8C510A", "#B98B5A"),
)
# Enough for twenty bands. These are too pale for a line.
BAND_COLOURS = (
    *COLOURS,
    Colour("#A6CEE3", "#2B6590"),
    Colour("#FDBF8F", "#A34F1E"),
    Colour("#99D8B9", "#1C7A5F"),
    Colour("#F1C6DE", "#95587B"),
    Colour("#F0E442", "#94802A"),
    Colour("#2A7F8E", "#58C4CF"),
    Colour("#E0707A", "#8A2D4B"),
    Colour("#B3A6E0", "#54499E"),
    Colour("#4D7221", "#5F7330"),
    Colour("#D8B98A", "#6E5133"),
)
INK = Colour("#222222", "#E8E8E8")
GREY = Colour("#999999", "#8A8F98")
PALE = Colour("#DDDDDD", "#3D424A")
_SLATE = Colour("#606060", "#B8BCC4")
_BENCHMARKS = {"bah": GREY, "crp": INK, "best-stock": GREY, "bcrp": INK}
_DASHES: tuple[Dash, ...] = ("solid", "dashdot", "dot")
_MOST_UNMARKED = 6


def looks_of(
    names: Sequence[str], hindsight: Collection[str] = (), benchmark: str | None = None
) -> dict[str, Look]:
    """Benchmarks are grey or black, and the run's own is heavy. Hindsight is dashed."""
    looks = {
        name: Look(_BENCHMARKS[name], width=1, is_reference=True) for name in names if name in _BENCHMARKS
    }
    if benchmark is not None and benchmark in names:
        looks[benchmark] = Look(_BENCHMARKS.get(benchmark, _SLATE), width=2, is_reference=True)
    others = [name for name in names if name not in looks]
    for position, name in enumerate(others):
        turn, colour = divmod(position, len(COLOURS))
        marker = position if len(others) > _MOST_UNMARKED else None
        looks[name] = Look(COLOURS[colour], _DASHES[turn % len(_DASHES)], marker=marker)
    return {name: look._replace(dash="dash") if name in hindsight else look for name, look in looks.items()}
