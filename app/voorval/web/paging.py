"""Long lists, a page at a time."""

from typing import NamedTuple

from starlette.requests import Request

from voorval.web.site import number_in

PAGE_SIZE = 50


class Paging(NamedTuple):
    """Which rows of a list a request asks for. The templates' `pager` takes it."""

    number: int
    total: int

    @classmethod
    def of(cls, request: Request, total: int) -> "Paging":
        """For a list of so many rows. A page past its end is its last."""
        asked = cls(number_in(request, "page", 1, 1), total)
        return asked._replace(number=min(asked.number, max(asked.pages, 1)))

    @property
    def pages(self) -> int:
        """How many there are."""
        return -(-self.total // PAGE_SIZE)

    @property
    def rows(self) -> slice:
        """Those on this page."""
        return slice((self.number - 1) * PAGE_SIZE, self.number * PAGE_SIZE)
