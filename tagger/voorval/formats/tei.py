"""TEI: the text as its writer left it, without the header, deletions or what editors added."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any

from voorval.document import Document
from voorval.errors import ContentError
from voorval.formats import tei_elements as elements
from voorval.formats.left_out import DELETION, INCLUDED, OTHER_READING, LeftOut
from voorval.formats.lines import Lines
from voorval.formats.markup import Element, all_text, local_name, name_of_tag, parse_xml
from voorval.formats.options import Reading, region_key
from voorval.formats.tei_elements import XML_ID
from voorval.formats.tei_flow import GAP, GLUE, LINE, MARKS, MISSING_WORDS, PAGE, UNSURE, Flow

Handler = Callable[["TeiReader", Element], None]
TextOf = Callable[[Element], str | None]
_BODY = "paragraph"
_CLINGING = tuple("'’-([„“")
_NOTE_NUMBER = re.compile(r"\d{1,3}\)?")
_NOTE_MARK = re.compile(r"(?:\d{1,3}|[a-z])\)?")


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document."""
    left_out = LeftOut()
    root = parse_xml(data, huge_texts=True, left_out=left_out)
    return [TeiReader(root, reading, left_out).read(name)]


class TeiReader:
    """Walks a tree, and leaves its text in a `flow`."""

    text_of: TextOf = attrgetter("text")
    tail_of: TextOf = attrgetter("tail")

    def __init__(self, root: Element, reading: Reading, left_out: LeftOut | None = None) -> None:
        self.flow = Flow()
        self._root = root
        self._reading = reading
        self._lines = Lines()
        self._lines.left_out.update(left_out)
        self._mark = self.flow.pieces.append
        self._unread: dict[str, list[str]] = defaultdict(list)
        self._region = _BODY
        self._write = self._writer(_BODY)
        self._depth = 0
        """Of blocks within blocks."""
        self._asides: deque[tuple[Element, str | None]] = deque()
        self._deletions: dict[str, int] = {}
        """By the id at which each will end, the piece at which it began."""
        texts = elements.texts_in(root)
        self._texts = set(texts)
        self._page_ids = elements.page_ids(texts)
        self._page: str | None = None
        self._glyphs = elements.glyphs(root)

    def read(self, name: str) -> Document:
        """The document, under this id."""
        try:
            self._content(self._root)
            self._read_asides()
        except RecursionError:
            raise ContentError("its elements are nested hundreds deep. Export the file again.") from None
        for kind, pieces in self._unread.items():
            self._lines.left_out.add(kind, "".join(pieces))
        self.flow.add_to(self._lines)
        return self._lines.document(name)

    def _content(self, element: Element) -> None:
        write = self._write
        if text := self.text_of(element):
            write(text)
        if len(element):
            tail_of = self.tail_of
            for child in element:
                _handler_of(child.tag)(self, child)
                if tail := tail_of(child):
                    write(tail)

    def _children(self, element: Element) -> None:
        """The white space between them is only layout."""
        for child in element:
            _handler_of(child.tag)(self, child)

    def _writer(self, region: str) -> Callable[[str], None]:
        return self._mark if self._reading.wants(region) else self._unread[region_key(region)].append

    def _in_region(self, element: Element, region: str) -> None:
        outer = self._region, self._write
        self._region = region
        self._write = self._writer(region)
        self._line(element)
        self._region, self._write = outer

    def _new_line(self, line_id: str | None = None) -> None:
        self._mark(LINE)
        self.flow.line_ids.append(line_id)
        if self._write is not self._mark:
            self._write(" ")

    def _line(self, element: Element) -> None:
        self._new_line()
        self._content(element)
        self._new_line()

    def _block(self, element: Element) -> None:
        self._depth += 1
        if self._region == _BODY and local_name(element) == "head":
            self._in_region(element, "heading")
        elif elements.is_an_editors(element) and local_name(element) == "p":
            self._in_region(element, "note")
        else:
            self._line(element)
        self._depth -= 1
        if self._asides and self._region == _BODY:
            self._read_asides()

    def _division(self, element: Element) -> None:
        if local_name(element) == "sourceDoc" and element not in self._texts:
            self._leave_out(element, OTHER_READING)
        else:
            self._in_region(element, elements.division_region(element) or self._region)
        if self._region == _BODY:
            self._read_asides()

    def _register(self, element: Element) -> None:
        is_the_sources = local_name(element) == "listBibl" and not elements.is_a_register(element)
        self._in_region(element, self._region if is_the_sources else "register")

    def _aside(self, element: Element) -> None:
        """It waits until the paragraph ends, so that it splits no word or phrase."""
        region = elements.aside_region(element)
        if self._region != _BODY and self._write is not self._mark and not self._reading.regions:
            region = self._region
        if not self._reading.wants(region):
            self._leave_out(element, region_key(region))
            return
        self._asides.append((element, self._page))
        self._turn_pages_in(element)
        if not self._depth and self._region == _BODY and self._is_between_lines():
            self._read_asides()

    def _is_between_lines(self) -> bool:
        latest = (piece for piece in reversed(self.flow.pieces) if piece not in (PAGE, UNSURE) and not piece.isspace())
        return next(latest, LINE) == LINE

    def _read_asides(self) -> None:
        page = self._page
        while self._asides:
            element, own_page = self._asides.popleft()
            self._turn_to(own_page)
            self._in_region(element, elements.aside_region(element))
        self._turn_to(page)

    def _leave_out(self, element: Element, kind: str) -> None:
        self._unread[kind] += [" ", all_text(element), " "]
        self._turn_pages_in(element)

    def _never_text(self, element: Element) -> None:
        self._leave_out(element, elements.NEVER_TEXT[local_name(element)])

    def _lesser_half(self, element: Element) -> None:
        if elements.yields_to_a_neighbour(element):
            self._leave_out(element, OTHER_READING)
        else:
            self._content(element)

    def _choice(self, element: Element) -> None:
        self._one_of(element, elements.chosen(element))

    def _apparatus(self, element: Element) -> None:
        self._one_of(element, elements.lemma(element))

    def _one_of(self, readings: Element, chosen: Element | None) -> None:
        for reading in readings:
            if reading is chosen:
                self._content(reading)
            elif local_name(reading) == "rdgGrp":
                self._one_of(reading, chosen)
            elif local_name(reading) in ("note", ""):
                _handler_of(reading.tag)(self, reading)
            else:
                self._leave_out(reading, OTHER_READING)

    def _deletion(self, element: Element) -> None:
        parent = element.getparent()
        if parent is not None and local_name(parent) == "restore":
            self._content(element)
        elif (restored := element.find("{*}restore")) is not None:
            self._content(restored)
        else:
            self._leave_out(element, DELETION)

    def _deleted_span(self, element: Element) -> None:
        self._deletions[element.get("spanTo", "").lstrip("#")] = len(self.flow.pieces)

    def _anchor(self, element: Element) -> None:
        if (start := self._deletions.pop(element.get(XML_ID) or " ", None)) is not None:
            pieces = self.flow.pieces
            self._unread[DELETION] += [" " if piece in MARKS else piece for piece in [*pieces[start:], " "]]
            pieces[start:] = [piece for piece in pieces[start:] if piece in (LINE, PAGE)]
        if element.get("break"):
            self._mark(GLUE if element.get("break") == "no" else " ")

    def _line_break(self, element: Element) -> None:
        if not element.keys():
            self._new_line()
            return
        if _is_in_a_word(element):
            self._mark(GLUE)
        self._new_line(element.get(XML_ID) or element.get("n"))

    def _column_break(self, element: Element) -> None:
        self._say_if_in_a_word(element)
        self._new_line()

    def _page_break(self, element: Element) -> None:
        if element in self._page_ids:
            self._say_if_in_a_word(element)
            self._turn_to(self._page_ids[element])
        elif _is_in_a_word(element):
            self._mark(GLUE)
        self._children(element)

    def _say_if_in_a_word(self, element: Element) -> None:
        if _is_in_a_word(element):
            self._mark(GLUE)
        elif element.get("break") != "yes":
            self._mark(UNSURE)

    def _turn_pages_in(self, element: Element) -> None:
        """For text that is left out, or waits."""
        for mark in element.iter("{*}pb") if len(element) else ():
            if mark in self._page_ids:
                self._say_if_in_a_word(mark)
                self._turn_to(self._page_ids[mark])

    def _turn_to(self, page: str | None) -> None:
        if page != self._page:
            self._page = page
            self._mark(PAGE)
            self.flow.pages.append(page)

    def _gap(self, element: Element) -> None:
        if self._write is self._mark:
            self._mark(f" {MISSING_WORDS} " if elements.is_of_whole_words(element) else GAP)

    def _glyph(self, element: Element) -> None:
        reference = element.get("ref", "")
        if "hyphen" in reference.lower() and not element.text:
            self._mark(GLUE)
        elif element.text or len(element):
            self._content(element)
        elif reference in self._glyphs:
            self._write(self._glyphs[reference])
        else:
            self._gap(element)

    def _maybe_a_note_number(self, element: Element) -> None:
        """A raised letter ends an abbreviation, unless it points somewhere."""
        pieces = self.flow.pieces
        mark = _NOTE_NUMBER if element.get("target") is None else _NOTE_MARK
        if pieces and pieces[-1][-1].isalpha() and mark.fullmatch(element.text or ""):
            self._write(" ")
        self._content(element)

    def _apart(self, element: Element) -> None:
        self._write(" ")
        self._content(element)

    def _stage_direction(self, element: Element) -> None:
        self._apart(element)
        if (element.tail or "a")[0].isalnum():
            self._write(" ")

    def _phrase(self, element: Element) -> None:
        before = element.getprevious()
        touches_another = before is not None and not before.tail and local_name(before) in elements.PHRASES
        if touches_another and element.get("part") not in ("M", "F"):
            self._write(" ")
        self._content(element)

    def _inclusion(self, element: Element) -> None:
        self._lines.left_out[INCLUDED] += 1
        self._content(element)

    def _word(self, element: Element) -> None:
        """The file may have no spaces between its words."""
        pieces = self.flow.pieces
        if not (pieces and pieces[-1].endswith(_CLINGING)):
            self._write(" ")
        self._token(element)

    def _token(self, element: Element) -> None:
        pieces = self.flow.pieces
        join = element.get("join")
        if join in ("left", "both"):
            self._mark(GLUE)
        start = len(pieces)
        self._content(element)
        if len(pieces) > start + 1:
            pieces[start:] = _as_one_word(pieces[start:])
        if join in ("right", "both") or element.get("part") in ("I", "M"):
            self._mark(GLUE)


def _handlers_by_name() -> dict[str, Handler]:
    groups: list[tuple[Any, Handler]] = [
        (elements.DIVISIONS, TeiReader._division),
        (elements.BLOCKS, TeiReader._block),
        (elements.LINES, TeiReader._line),
        (elements.WORDS_APART, TeiReader._apart),
        (elements.PHRASES, TeiReader._phrase),
        ({*elements.REGISTERS, "listBibl"}, TeiReader._register),
        (elements.NEVER_TEXT, TeiReader._never_text),
        (elements.YIELDS_TO, TeiReader._lesser_half),
        (("note", "fw", "figure"), TeiReader._aside),
        (("pb", "surface"), TeiReader._page_break),
        (("cb", "gb"), TeiReader._column_break),
        (("hi", "ref"), TeiReader._maybe_a_note_number),
        (("anchor", "milestone"), TeiReader._anchor),
    ]
    return {name: handler for names, handler in groups for name in names} | {
        "": lambda *_: None,
        "space": lambda reader, _: reader._write(" "),
        "stage": TeiReader._stage_direction,
        "include": TeiReader._inclusion,
        "w": TeiReader._word,
        "pc": TeiReader._token,
        "lb": TeiReader._line_break,
        "choice": TeiReader._choice,
        "app": TeiReader._apparatus,
        "subst": TeiReader._children,
        "del": TeiReader._deletion,
        "delSpan": TeiReader._deleted_span,
        "gap": TeiReader._gap,
        "g": TeiReader._glyph,
    }


_HANDLERS = _handlers_by_name()


def _find_handler(tag: object) -> Handler:
    return _HANDLERS.get(name_of_tag(tag), TeiReader._content)


_handler_of: Callable[[object], Handler] = lru_cache(maxsize=1024)(_find_handler)


def _is_in_a_word(mark: Element) -> bool:
    """Older files say so in other ways."""
    older = mark.get("type") or mark.get("rend")
    return mark.get("break") == "no" or older in ("inWord", "worddiv", "hyphen", "hyphenated", "shy")


def _as_one_word(pieces: list[str]) -> list[str]:
    """Neither a break nor the file's indentation ends a word."""
    letters = [at for at, piece in enumerate(pieces) if piece not in MARKS and not piece.isspace()]
    joined = []
    for at, piece in enumerate(pieces):
        is_inner = bool(letters) and letters[0] < at <= letters[-1]
        if is_inner and (piece in MARKS or "\n" in piece or "\n" in pieces[at - 1]):
            joined.append(GLUE)
        joined.append(piece)
    return joined
