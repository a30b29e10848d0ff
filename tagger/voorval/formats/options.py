"""How to read inputs."""

import codecs
from dataclasses import dataclass, replace
from functools import lru_cache

from voorval.errors import VoorvalError
from voorval.files.sheets import loose
from voorval.options import Options, names_in

_LEFT_OUT = {"catchword", "pagenumber", "note", "register", "translation"}
_SYNONYMS = {
    "": "untyped",
    "catch": "catchword",
    "pagenum": "pagenumber",
    "pageno": "pagenumber",
    "foliation": "pagenumber",
    "numberingzone": "pagenumber",
    "margintextzone": "marginalia",
    "margin": "marginalia",
    "mainzone": "paragraph",
    "main": "paragraph",
    "runningtitlezone": "header",
    "head": "header",
    "dropcapitalzone": "dropcapital",
    "dropcap": "dropcapital",
}


@dataclass(frozen=True)
class Layers:
    """What an annotation project calls its layers and features. The defaults are GLOBALISE's."""

    event: str = "webanno.custom.SemPredGLOB"
    label: str = "category"
    relation: str = "relationtype"
    arguments: str = "arguments"
    entity: str = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
    entity_label: str = "value"
    unnamed: str = "event"
    """The layer of the spans in a format that does not say, such as CoNLL."""
    status: str = "status"

    def __post_init__(self) -> None:
        for name in ("event", "entity"):
            if "." not in (layer := getattr(self, name)):
                object.__setattr__(self, name, f"webanno.custom.{layer}")
        for name in (self.event, self.label, self.relation, self.arguments, self.entity, self.entity_label):
            if not all(part.isidentifier() for part in name.split(".")):
                raise VoorvalError(f"'{name}' cannot name a layer or feature. Use its internal name, without spaces.")

    @classmethod
    def of(cls, options: Options, base: "Layers") -> "Layers":
        """From the options that the commands have for layers and features."""
        return cls(
            event=options.one("event_layer", base.event),
            label=options.one("label_feature", base.label),
            relation=options.one("relation_feature", base.relation),
            arguments=options.one("argument_feature", base.arguments),
            entity=options.one("entity_layer", base.entity),
            entity_label=options.one("entity_feature", base.entity_label),
            unnamed=base.unnamed,
        )

    @property
    def link(self) -> str:
        """The name of the type that links an event to an argument."""
        return f"{self.event}{self.arguments[:1].upper()}{self.arguments[1:]}Link"


@dataclass(frozen=True)
class Reading:
    """Which text is taken from the inputs, and how they are decoded."""

    regions: tuple[str, ...] = ()
    """Region types to read, or "all". By default, all but catch-words, page numbers and what editors added."""
    boxes: bool = False
    encoding: str | None = None
    id_column: str = "id"
    text_column: str = "text"
    layers: Layers = Layers()

    def __post_init__(self) -> None:
        object.__setattr__(self, "regions", tuple(names_in(self.regions)))
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise VoorvalError(f"unknown encoding '{self.encoding}'. Give one such as cp850 or mac-roman.") from None

    @classmethod
    def of(cls, options: Options) -> "Reading":
        """From the options that the commands have for reading. They change a `reading` that is given with them."""
        base: Reading = options.one("reading", cls())
        return cls(
            regions=tuple(options.many("region")) or base.regions,
            boxes=base.boxes,
            encoding=options.one("encoding", base.encoding),
            id_column=options.one("id_column", base.id_column),
            text_column=options.one("text_column", base.text_column),
            layers=Layers.of(options, base.layers),
        )

    def for_layer(self, layer: str) -> "Reading":
        """For scoring or learning this layer: spans in a format that names none are taken for its own."""
        return replace(self, layers=replace(self.layers, unnamed="entity" if layer == "entity" else "event"))

    def wants(self, region_type: str) -> bool:
        """Whether the text in a region of this type is read."""
        if not self.regions:
            return region_key(region_type) not in _LEFT_OUT
        return not {"all", region_key(region_type)}.isdisjoint(map(region_key, self.regions))


@lru_cache(maxsize=1024)
def region_key(name: str) -> str:
    """What the names for one type of region have in common."""
    key = loose(name)
    return _SYNONYMS.get(key, key)
