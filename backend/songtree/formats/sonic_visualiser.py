"""Box and region layers exported from Sonic Visualiser (.svl)."""

from collections.abc import Iterable
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from songtree.errors import InputError
from songtree.formats.cells import number
from songtree.formats.sheets import MAX_ROWS, Record, Sheet

_COLUMNS = ["onset_samples", "duration_samples", "low_hz", "high_hz", "label"]


class _Layers(ContentHandler):
    def __init__(self, parser: DefusedExpatParser, name: str) -> None:
        super().__init__()
        self.parser, self.name = parser, name
        self.rates_hz: set[float | None] = set()
        self.records: list[Record] = []

    def startElement(self, name: str, attrs: AttributesImpl) -> None:  # noqa: N802
        if name == "model" and attrs.get("type") == "sparse":
            self.rates_hz.add(number(attrs.get("sampleRate", "")))
        if name != "point":
            return
        if len(self.records) == MAX_ROWS:
            raise InputError(f"{self.name} has more than {MAX_ROWS:,} boxes. Split it first.")
        low_hz, extent_hz = number(attrs.get("value", "")), number(attrs.get("extent", ""))
        band = ["", ""]
        if low_hz is not None and extent_hz is not None:
            band = [repr(low_hz), repr(low_hz + extent_hz)]
        times = [attrs.get("frame", ""), attrs.get("duration", "0")]
        label = attrs.get("label", "").strip()
        self.records.append((self.parser.getLineNumber() or 0, [*times, *band, label]))


def layer_sheet(lines: Iterable[str], name: str) -> tuple[Sheet, float]:
    """The boxes, with times in samples, and the sample rate that the layer states."""
    parser = DefusedExpatParser()
    layers = _Layers(parser, name)
    parser.setContentHandler(layers)
    try:
        for line in lines:
            parser.feed(line)
        parser.close()
    except SAXParseException as error:
        raise InputError(
            f"{name}, row {error.getLineNumber()}: the XML is damaged ({error.getMessage()})."
        ) from error
    except DefusedXmlException as error:
        raise InputError(f"{name} declares XML entities, which are not read.") from error
    rate_hz = layers.rates_hz.pop() if len(layers.rates_hz) == 1 else None
    if rate_hz is None or rate_hz < 1:
        raise InputError(f"{name} is XML, but not a Sonic Visualiser layer with one sample rate.")
    return Sheet("Sonic Visualiser", _COLUMNS, iter(layers.records)), rate_hz
