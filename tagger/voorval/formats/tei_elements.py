"""What TEI's elements mean for the text: whose words they are, which of several readings holds, and the pages' ids."""

import re

from voorval.formats.left_out import DELETION, DESCRIPTION, OTHER_READING, TRANSLATION
from voorval.formats.lines import PageNames, scan_id
from voorval.formats.markup import Element, all_text, local_name

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
DIVISIONS = {"text", "front", "body", "back", "group", "div", *(f"div{depth}" for depth in range(8)), "sourceDoc"}
BLOCKS = {
    *("p", "ab", "head", "opener", "closer", "postscript", "list", "table", "lg", "sp", "argument", "epigraph"),
    *("titlePage", "castList", "floatingText", "entry", "entryFree", "zone", "trailer", "byline"),
}
LINES = {
    *("l", "item", "row", "cell", "dateline", "salute", "signed", "addrLine", "label", "line", "speaker", "u"),
    *("titlePart", "docImprint", "docEdition", "imprimatur", "castItem", "sense", "headItem", "headLabel"),
}
WORDS_APART = {"s", "bibl", "forename", "surname", "roleName", "nameLink", "docAuthor", "docDate", "def"}
"""Each begins a word, also where no space stands before it."""
PHRASES = {
    *("persName", "placeName", "orgName", "geogName", "name", "settlement", "country", "date", "time", "title"),
    *("q", "quote", "cit", "said", "role", "roleDesc", "actor", "pubPlace", "publisher", "author", "measure"),
}
"""Where two of these touch, they are two words."""
REGISTERS = {
    *("listPerson", "listPlace", "listOrg", "listEvent", "listNym", "listObject", "listRelation", "listWit"),
    *("person", "place", "org", "event", "msDesc", "biblStruct", "biblFull"),
}
_DESCRIBING = (
    *("teiHeader", "facsimile", "standOff", "metamark", "figDesc", "desc", "index", "binaryObject", "xenoData"),
    *("fs", "fsdDecl", "fLib", "fvLib", "interp", "interpGrp", "spanGrp", "certainty", "precision", "respons"),
    *("listChange", "geo", "location", "witDetail", "wit"),
)
NEVER_TEXT = {
    **dict.fromkeys(_DESCRIBING, DESCRIPTION),
    **dict.fromkeys(("surplus", "secl"), DELETION),
    **dict.fromkeys(("rdg", "listApp"), OTHER_READING),
}
"""Each with the kind under which it is counted."""
YIELDS_TO = {"abbr": "expan", "sic": "corr", "reg": "orig", "am": "ex"}
"""The text is the corrected and expanded word, in its original spelling."""
_EDITORIAL = re.compile(
    "(?i)edit|comment|crit|appar|^app$|const|annot|expla|transl|biblio|summar|regest|philol|varia|textual"
)
_AN_EDITOR = re.compile(r"(?i)#?(?:editors?|eds?)(?![a-z])")
_AUTHORIAL = re.compile("(?i)aut|orig|source|scrib|contemp|foot|end|marg")
_IN_THE_MARGIN = re.compile("(?i)marg|left|right|side")
_WHOLE_WORDS = re.compile("(?i)word|line|page|para|sampl|editorial|irrelev|omit|foreign|duplicate|missing")
_SIDE_TEXTS = {"note", "rdg", "del", *YIELDS_TO, *YIELDS_TO.values()}
_THE_EDITION = {"edition", "transcription", "original"}
_BESIDE_THE_EDITION = {"commentary": "note", "apparatus": "note", "bibliography": "register", TRANSLATION: TRANSLATION}


def aside_region(element: Element) -> str:
    """Of a note, a figure, or a running head or the like. A note is the source's if it has a place on the page."""
    name = local_name(element)
    kind = element.get("type", "")
    if name == "figure":
        return "caption"
    if name == "fw" or kind == "foliation":
        return kind or "header"
    resp = element.get("resp")
    is_the_writers = bool(element.get("hand") or kind == "authorial" or _AUTHORIAL.match((resp or "").lstrip("#")))
    if not is_the_writers and (resp is not None or _EDITORIAL.search(kind)):
        return "note"
    place = element.get("place", "")
    if _IN_THE_MARGIN.search(place) or kind.startswith("margin"):
        return "marginalia"
    return "footnote" if is_the_writers or place or _AUTHORIAL.match(kind) else "note"


def division_region(element: Element) -> str | None:
    """For one that is the editors'. A commentary or a translation is that only beside an edition."""
    kind = element.get("type", "")
    is_a_part = local_name(element).startswith("div") and kind not in _THE_EDITION
    if kind.lower().startswith("editorial") or (is_a_part and is_an_editors(element)):
        return "note"
    parent = element.getparent()
    if kind not in _BESIDE_THE_EDITION or parent is None:
        return None
    has_edition = any(parent.find(f"*[@type='{name}']") is not None for name in _THE_EDITION)
    return _BESIDE_THE_EDITION[kind] if has_edition else None


def is_an_editors(element: Element) -> bool:
    """Whether it names an editor as responsible. Other names may be of whoever encoded it."""
    return bool((resp := element.get("resp")) and _AN_EDITOR.match(resp))


def is_a_register(bibliography: Element) -> bool:
    """Editors give their titles ids, to point to them."""
    titles = bibliography.iter("{*}bibl")
    return next(bibliography.iterancestors("{*}back"), None) is not None and all(t.get(XML_ID) for t in titles)


def chosen(choice: Element) -> Element | None:
    """The reading that holds. An empty `corr` takes a word out, but an empty `expan` was never filled in."""
    readings = [child for child in choice if local_name(child)]
    filled = [child for child in readings if local_name(child) == "corr" or len(child) or (child.text or "").strip()]
    return min(filled, key=lambda child: _marked_name(child) not in YIELDS_TO.values(), default=None)


def lemma(entry: Element) -> Element | None:
    """The reading of an `app` that belongs in the text. There is none if it points to a text that stands elsewhere."""
    parent = entry.getparent()
    if entry.get("from") or (entry.get("loc") and parent is not None and local_name(parent) in DIVISIONS):
        return None
    own = [reading for child in entry for reading in (child if local_name(child) == "rdgGrp" else [child])]
    lemmas = [reading for reading in own if local_name(reading) == "lem"]
    variants = [reading for reading in own if local_name(reading) == "rdg"]
    if stages := [reading for reading in variants if reading.get("varSeq", "").isdecimal()]:
        lemmas.append(max(stages, key=lambda reading: float(reading.get("varSeq", ""))))
    return next(iter(lemmas), variants[0] if len(variants) > 1 else None)


def yields_to_a_neighbour(element: Element) -> bool:
    """Whether its better half stands right beside it, though no `choice` holds the two."""
    name = local_name(element)
    if next(element.iterancestors("{*}expan"), None) is not None:
        return name == "am"
    before, after = element.getprevious(), element.getnext()
    follows = before is not None and _marked_name(before) == YIELDS_TO[name] and not before.tail
    return follows or (after is not None and _marked_name(after) == YIELDS_TO[name] and not element.tail)


def _marked_name(element: Element) -> str:
    """An export may have put a `seg` around it."""
    while local_name(element) == "seg" and len(element) == 1 and not element.text:
        element = element[0]
    return local_name(element)


def is_of_whole_words(gap: Element) -> bool:
    """Whether it says that no mere letters are missing."""
    size = f"{gap.get('unit', '')} {gap.get('extent', '')}"
    return not re.search("char|letter", size) and bool(_WHOLE_WORDS.search(f"{size} {gap.get('reason', '')}"))


def texts_in(root: Element) -> list[Element]:
    """The `text` of a file or of each member of a corpus. Where that is blank, its `sourceDoc`."""
    texts = [text for text in root.iterchildren("{*}text") if any(map(str.strip, text.itertext()))]
    members = root.iterchildren("{*}TEI", "{*}TEI.2", "{*}teiCorpus")
    return (texts or root.findall("{*}sourceDoc")) + [text for member in members for text in texts_in(member)]


def glyphs(root: Element) -> dict[str, str]:
    """By the `ref` of a `g`, the letters that the header gives it."""
    found = {}
    for glyph in root.iterfind("{*}teiHeader//{*}charDecl/*"):
        mappings = sorted((all_text(mapping).strip() for mapping in glyph.iter("{*}mapping")), key=str.isalpha)
        if mappings and mappings[-1]:
            found[f"#{glyph.get(XML_ID)}"] = mappings[-1]
    return found


def page_ids(holders: list[Element]) -> dict[Element, str]:
    """For each `pb` or `surface` in these elements that begins a page. No two have one id."""
    marks = [mark for holder in holders for mark in holder.iter("{*}pb", "{*}surface")]
    marks = _without_repeats(_of_one_edition(marks))
    names = [mark.get("n") or mark.get(XML_ID) or scan_id(mark.get("facs", "").lstrip("#")) for mark in marks]
    # Its place in the file could be taken for a page's number.
    unnamed = "[{}]" if any(names) else "{}"
    taken = PageNames()
    numbered = enumerate(zip(marks, names, strict=True), 1)
    return {mark: taken.claim(name or unnamed.format(number)) for number, (mark, name) in numbered}


def _of_one_edition(marks: list[Element]) -> list[Element]:
    editions = [mark.get("ed") or mark.get("edRef") for mark in marks]
    main = None if None in editions else next(iter(editions), None)
    return [mark for mark, edition in zip(marks, editions, strict=True) if edition == main]


def _without_repeats(marks: list[Element]) -> list[Element]:
    """A page that turns inside a note or a choice may be marked in the other text too."""
    keys = [(mark.get("n"), mark.get("facs")) for mark in marks]
    is_aside = [any(local_name(outer) in _SIDE_TEXTS for outer in mark.iterancestors()) for mark in marks]
    seen = {key for key, aside in zip(keys, is_aside, strict=True) if not aside}
    kept = []
    for mark, key, aside in zip(marks, keys, is_aside, strict=True):
        if not (aside and any(key) and key in seen):
            kept.append(mark)
        seen.add(key)
    return kept
