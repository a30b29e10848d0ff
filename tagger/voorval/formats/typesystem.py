"""UIMA type systems, and the layer definition for an INCEpTION project."""

import json
from collections.abc import Iterable, Mapping, Sequence

from lxml import etree

from voorval.document import STATUSES
from voorval.errors import ContentError
from voorval.formats.markup import Element, parse_xml
from voorval.formats.options import Layers

_NAMESPACE = "http://uima.apache.org/resourceSpecifier"
_DKPRO = "de.tudarmstadt.ukp.dkpro.core.api."
_WEBANNO = "de.tudarmstadt.ukp.clarin.webanno.api.type."
TOKEN = _DKPRO + "segmentation.type.Token"
SENTENCE = _DKPRO + "segmentation.type.Sentence"
ARGUMENT = _DKPRO + "semantics.type.SemArg"
METADATA = _DKPRO + "metadata.type.DocumentMetaData"
CAS_METADATA = _WEBANNO + "CASMetadata"
_STRING = "uima.cas.String"
_BOOLEAN = "uima.cas.Boolean"
_TOP = "uima.cas.TOP"
_SPAN = "uima.tcas.Annotation"
_CHAIN_LINK = _DKPRO + "coref.type.CoreferenceLink"
# What INCEpTION puts in an XMI unasked. Features that are not listed are strings.
_KNOWN = {
    TOKEN: (_SPAN, {"order": "uima.cas.Integer"}),
    METADATA: ("uima.tcas.DocumentAnnotation", {"isLastSegment": _BOOLEAN}),
    _DKPRO + "metadata.type.TagsetDescription": (_SPAN, {"input": _BOOLEAN}),
    _CHAIN_LINK: (_SPAN, {"next": _CHAIN_LINK}),
    _DKPRO + "coref.type.CoreferenceChain": ("uima.cas.AnnotationBase", {"first": _CHAIN_LINK}),
    _WEBANNO + "LayerDefinition": (_TOP, {}),
    _WEBANNO + "FeatureDefinition": (_TOP, {"layer": _WEBANNO + "LayerDefinition"}),
}


def _add(parent: Element, tag: str, **texts: str) -> Element:
    element = etree.SubElement(parent, f"{{{_NAMESPACE}}}{tag}")
    for name, text in texts.items():
        etree.SubElement(element, f"{{{_NAMESPACE}}}{name}").text = text
    return element


class TypeSystem:
    """Grows to hold every type of the files that are exported together."""

    def __init__(self) -> None:
        self._root = etree.Element(f"{{{_NAMESPACE}}}typeSystemDescription", nsmap={None: _NAMESPACE})
        self._list = _add(self._root, "types")
        self._types: dict[str, Element] = {}
        self._merged: set[bytes] = set()

    def merge(self, data: bytes) -> None:
        """Take in the types and features of a TypeSystem.xml."""
        if data in self._merged:
            return
        self._merged.add(data)
        for description in parse_xml(data).iterfind("{*}types/{*}typeDescription"):
            name = description.findtext("{*}name", "")
            if name not in self._types:
                self._list.append(self._types.setdefault(name, description))
            for feature in description.findall("{*}features/{*}featureDescription"):
                if feature.findtext("{*}name") not in self.features(name):
                    self._feature_list(name).append(feature)

    def features(self, name: str) -> set[str | None]:
        """Its own features and those it inherits from types in this system."""
        features: set[str | None] = set()
        for _ in range(len(self._types)):
            if name not in self._types:
                break
            features.update(feature.text for feature in self._types[name].iterfind("{*}features/*/{*}name"))
            name = self._types[name].findtext("{*}supertypeName", "")
        return features

    def declare_layers(self, layers: Layers, has_status: bool = False) -> None:
        """Add the types that our own annotations need."""
        for name in (TOKEN, SENTENCE, ARGUMENT):
            self._declare(name, _SPAN, {})
        self._declare(layers.entity, _SPAN, {layers.entity_label: _STRING})
        self._declare(layers.link, _TOP, {"role": _STRING, "target": ARGUMENT})
        features = {layers.label: _STRING, layers.relation: _STRING, layers.arguments: f"{layers.link}[]"}
        self._declare(layers.event, _SPAN, features | ({layers.status: _STRING} if has_status else {}))

    def declare_seen(self, used: Mapping[str, set[str]]) -> None:
        """Make room for the types and attributes of an XMI, which a reader would otherwise drop in silence."""
        for name, attributes in used.items():
            if not name.startswith("uima."):
                supertype, ranges = _KNOWN.get(name, (_SPAN if "sofa" in attributes else _TOP, {}))
                own = attributes - {"sofa", "begin", "end"} - ({"language"} if name == METADATA else set())
                for target in ranges.values():
                    if target in _KNOWN:
                        self._declare(target, _KNOWN[target][0], {})
                self._declare(name, supertype, {feature: ranges.get(feature, _STRING) for feature in sorted(own)})

    def _declare(self, name: str, supertype: str, features: Mapping[str, str]) -> None:
        if name not in self._types:
            self._types[name] = _add(self._list, "typeDescription", name=name, description="", supertypeName=supertype)
        present = self.features(name)
        for feature, kind in features.items():
            if feature not in present:
                array = {"rangeTypeName": "uima.cas.FSArray", "elementType": kind[:-2]}
                ranges = array if kind.endswith("[]") else {"rangeTypeName": kind}
                _add(self._feature_list(name), "featureDescription", name=feature, description="", **ranges)

    def _feature_list(self, name: str) -> Element:
        found = self._types[name].find("{*}features")
        return _add(self._types[name], "features") if found is None else found

    def to_xml(self) -> bytes:
        """The content of TypeSystem.xml."""
        etree.indent(self._root)
        return etree.tostring(self._root, xml_declaration=True, encoding="UTF-8")


def layer_definition(
    layers: Layers, labels: Mapping[str, str], roles: Iterable[str], entities: Sequence[str], has_status: bool
) -> str:
    """The JSON that Settings > Layers > Import takes. `labels` maps each event type to its definition."""
    arguments = _feature(layers.arguments, "Argument roles", dict.fromkeys(roles, "")) | {
        "type": ARGUMENT,
        "multi_value_mode": "ARRAY",
        "link_mode": "WITH_ROLE",
        "link_type_name": layers.link,
        "link_type_role_feature_name": "role",
        "link_type_target_feature_name": "target",
    }
    relations = {"isOfType": "The words name the event.", "evokes": "The words imply the event."}
    features = [_feature(layers.label, "Event types", labels), _feature(layers.relation, "Event relations", relations)]
    if has_status:
        features.append(_feature(layers.status, "Event statuses", dict.fromkeys(STATUSES, "")))
    defined = [_span_layer(layers.event, [*features, arguments]), _span_layer(ARGUMENT, [])]
    # An import overwrites the project's own layer of that name, so this one comes only when it is needed.
    if entities:
        types = dict.fromkeys(filter(None, entities), "")
        defined.append(_span_layer(layers.entity, [_feature(layers.entity_label, "Entity types", types)]))
    return json.dumps(defined, indent=2, ensure_ascii=False)


def defined_labels(definition: bytes, layers: Layers) -> dict[str, list[str]]:
    """The reverse of `layer_definition`: the labels of events, arguments and entities."""
    kinds = {
        (layers.event, layers.label): "event",
        (layers.event, layers.arguments): "argument",
        (layers.event, layers.status): "status",
        (layers.entity, layers.entity_label): "entity",
    }
    try:
        features = [(layer["name"], feature) for layer in json.loads(definition) for feature in layer["features"]]
        return {
            kinds[name, feature["name"]]: [str(tag["tag_name"]) for tag in feature["tag_set"]["tags"]]
            for name, feature in features
            if (name, feature["name"]) in kinds
        }
    except (ValueError, KeyError, TypeError) as error:
        raise ContentError("not a definition of layers.") from error


def _span_layer(name: str, features: list[dict[str, object]]) -> dict[str, object]:
    return {
        "name": name,
        "uiName": name.rpartition(".")[2],
        "type": "span",
        "enabled": True,
        "built_in": name.startswith(_DKPRO),
        "cross_sentence": True,
        "anchoring_mode": "TOKENS",
        "overlap_mode": "ANY_OVERLAP",
        "validation_mode": "ALWAYS",
        "features": features,
    }


def _feature(name: str, tagset: str, tags: Mapping[str, str]) -> dict[str, object]:
    listed = [{"tag_name": tag, "tag_description": text} for tag, text in tags.items()]
    return {
        "name": name,
        "uiName": name,
        "type": _STRING,
        "enabled": True,
        "visible": True,
        "multi_value_mode": "NONE",
        "link_mode": "NONE",
        "tag_set": {"name": tagset, "language": "en", "create_tag": True, "tags": listed},
    }
