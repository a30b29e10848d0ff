"""Finds the paragraph that a drop capital opens. Reading orders often leave such a region out."""

from collections.abc import Callable
from typing import TypeVar

from voorval.formats.lines import Rectangle

T = TypeVar("T")
DROP_CAPITAL = "dropcapital"


def with_initials_in_place(
    regions: list[T], is_initial: Callable[[T], bool], box_of: Callable[[T], Rectangle | None]
) -> list[T]:
    """Each one just before the region that begins beside it. Where none does, it stays where it is."""
    boxes = list(map(box_of, regions))
    others = [at for at, region in enumerate(regions) if not is_initial(region)]
    places = [float(at) for at in range(len(regions))]
    for at, (region, box) in enumerate(zip(regions, boxes, strict=True)):
        if is_initial(region) and box:
            beside = [other for other in others if _begins_beside(boxes[other], box)]
            if beside and at + 1 not in beside:
                places[at] = beside[0] - 0.5
    return [regions[at] for at in sorted(range(len(regions)), key=places.__getitem__)]


def _begins_beside(region: Rectangle | None, capital: Rectangle) -> bool:
    if not region:
        return False
    left, top, right, bottom = capital
    width, height = right - left, bottom - top
    return top - height / 2 <= region[1] < bottom and left - width <= region[0] <= right + width < region[2]
