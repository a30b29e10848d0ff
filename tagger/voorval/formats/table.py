"""The list of formats: how each is read, and how it is written."""

from collections.abc import Callable
from typing import NamedTuple

from voorval.document import Annotated, Document
from voorval.formats import alto, conll, hocr, json_spans, pagexml, tei, text, webanno, writers, xmi
from voorval.formats.options import Reading
from voorval.formats.project import Writer


class Format(NamedTuple):
    """A kind of file. One that can be neither read nor written here holds other inputs."""

    name: str
    reader: Callable[[bytes, str, Reading], list[Document]] | None = None
    annotation_reader: Callable[[bytes, str, Reading], list[Annotated]] | None = None
    writer: Writer | None = None

    @property
    def is_container(self) -> bool:
        """Whether it is an archive or a table, which `corpus.unpack` opens."""
        return not (self.reader or self.annotation_reader or self.writer)

    def read(self, data: bytes, name: str, reading: Reading) -> list[Document]:
        """The documents in a file of this name and content."""
        if self.reader:
            return self.reader(data, name, reading)
        return [annotated.document for annotated in self.read_annotated(data, name, reading)]

    def read_annotated(self, data: bytes, name: str, reading: Reading) -> list[Annotated]:
        """As `read`, with whatever annotations the file has."""
        if self.annotation_reader:
            return self.annotation_reader(data, name, reading)
        assert self.reader
        return [Annotated(document) for document in self.reader(data, name, reading)]


FORMATS: list[Format] = []


def _listed(format: Format) -> Format:
    FORMATS.append(format)
    return format


XMI = _listed(Format("XMI", xmi.read, xmi.read_annotations, writers.XMI))
WEBANNO = _listed(Format("WebAnno TSV", None, webanno.read, writers.TSV3))
CONLL = _listed(Format("CoNLL", None, conll.read, writers.CONLL))
# It is read as a text, with the .ann file beside it.
BRAT = _listed(Format("brat", writer=writers.BRAT))
LABEL_STUDIO = _listed(
    Format("Label Studio", json_spans.read_label_studio_texts, json_spans.read_label_studio, writers.LABEL_STUDIO)
)
ANNOTATED_JSON = _listed(Format("annotated JSON Lines", None, json_spans.read_lines, writers.DOCCANO))
WEB_ANNOTATION = _listed(Format("Web Annotation", writer=writers.WEB_ANNOTATION))
PAGEXML = _listed(Format("PageXML", pagexml.read, writer=writers.PAGEXML))
TEI = _listed(Format("TEI", tei.read, writer=writers.TEI))
TEXT = _listed(Format("text", text.read))
ALTO = _listed(Format("ALTO", alto.read))
HOCR = _listed(Format("hOCR", hocr.read))
REQUEST = _listed(Format("recommender request", xmi.read_request))
SHEET = _listed(Format("table"))
JSON_LINES = _listed(Format("JSON Lines"))
PARQUET = _listed(Format("Parquet"))
ZIP = _listed(Format("zip"))
TAR = _listed(Format("tar"))
GZIP = _listed(Format("gzip"))
BZIP2 = _listed(Format("bzip2"))
XZ = _listed(Format("xz"))

EXPORTS = {format.writer.name: format for format in FORMATS if format.writer}
"""By the name that `--format` takes."""
