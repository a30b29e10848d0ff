"""Builds a Document from the lines of a page layout."""

from collections.abc import Iterable, Sequence

from voorval.document import Box, Document, Page
from voorval.formats.left_out import LeftOut
from voorval.spelling import BREAK_MARKS

Rectangle = tuple[int, int, int, int]
BoxedWord = tuple[str, Rectangle | None]


def scan_id(path: str) -> str:
    """An image's file name without its folder and suffix."""
    name = path.strip().replace("\\", "/").rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    return stem if stem and len(suffix) <= 4 and suffix[:1].isalpha() else name


def broken(first_half: str) -> str:
    """Mark a break that the source is sure of: a hyphen could be taken for a dash."""
    return first_half.rstrip().rstrip(BREAK_MARKS).rstrip() + "¬"


def squeezed(text: str) -> str:
    """With one space for each run of white space, and none at its ends."""
    text = text.strip()
    return text if "  " not in text and text.isprintable() else " ".join(text.split())


class PageNames:
    """Hands out the ids of a document's pages, none twice."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, name: str) -> str:
        """The name if it is free; else one such as `12 (2)`."""
        uses = self._uses[name] = self._uses.get(name, 0) + 1
        return name if uses == 1 else self.claim(f"{name} ({uses})")


class Lines:
    """Collects a document's lines, with their pages, ids and boxes."""

    def __init__(self) -> None:
        self.length = 0
        self.left_out = LeftOut()
        self._page_names = PageNames()
        self._texts: list[str] = []
        self._ids: list[str] = []
        self._pages: list[Page] = []
        self._boxes: list[Box] = []
        self._lines_before_page = 0
        self._lines_on: dict[str, int] = {}

    def page(self, page_id: str) -> None:
        """Start a page. If its id is taken, it gets another."""
        self.turn_to(self._page_names.claim(page_id))

    def turn_to(self, page_id: str) -> None:
        """Start a page, or go on with one that was left."""
        if self._pages:
            self._lines_on[self._pages[-1].id] = len(self._texts) - self._lines_before_page
        self._pages.append(Page(self.length, page_id))
        self._lines_before_page = len(self._texts) - self._lines_on.get(page_id, 0)

    def add(
        self, text: str, line_id: str | None = None, box: Rectangle | None = None, words: Iterable[BoxedWord] = ()
    ) -> None:
        """Add a line, unless it is blank. One without an id gets its number on the page."""
        if not text or text.isspace():
            return
        if "\n" in text or "\r" in text:
            text = text.replace("\n", " ").replace("\r", " ")
        if box or words:
            self._add_boxes(text, box, words)
        self._texts.append(text)
        self._ids.append(line_id or str(len(self._texts) - self._lines_before_page))
        self.length += len(text) + 1

    def extend(self, texts: list[str], ids: list[str]) -> None:
        """As `add` for each, but faster."""
        joined = " ".join(texts)
        if "\n" in joined or "\r" in joined or not all(ids) or not all(map(str.strip, texts)):
            for text, line_id in zip(texts, ids, strict=True):
                self.add(text, line_id)
        elif texts:
            self._texts += texts
            self._ids += ids
            self.length += len(joined) + 1

    def extend_numbered(self, texts: list[str]) -> None:
        """As `extend`, for lines without ids."""
        first = len(self._texts) - self._lines_before_page + 1
        self.extend(texts, list(map(str, range(first, first + len(texts)))))

    def _add_boxes(self, text: str, line_box: Rectangle | None, words: Iterable[BoxedWord]) -> None:
        """The words' boxes where they spell out the line; else the line's."""
        boxes: list[Box] = []
        position = 0
        for word, box in words:
            start = text.find(word, position)
            if start < 0 or text[position:start].strip() or box is None:
                break
            position = start + len(word)
            boxes.append(Box(self.length + start, self.length + position, *box))
        if text[position:].strip():
            boxes = [Box(self.length, self.length + len(text), *line_box)] if line_box else []
        self._boxes += boxes

    def document(self, name: str) -> Document:
        """All that was added, under this id."""
        text = "\n".join(self._texts)
        pages = tuple(Page(min(start, len(text)), page_id) for start, page_id in self._pages)
        return Document(name, text, pages, tuple(self._ids), tuple(self._boxes), (), tuple(self.left_out.items()))


def enclosing(xs: Sequence[float], ys: Sequence[float]) -> Rectangle | None:
    """The box around some points; None if there are none."""
    return (round(min(xs)), round(min(ys)), round(max(xs)), round(max(ys))) if xs and ys else None
