"""XMP: the properties that pass from an input, and the label that every output carries."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from xml.etree import ElementTree

CREATOR_TOOL = "facegraft"
_SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"


class Provenance(Enum):
    """How a picture was altered, in IPTC's vocabulary of digital source types."""

    COMPOSITE = _SOURCE_TYPES + "composite"
    """Made of parts of real photos."""
    COMPOSITE_SYNTHETIC = _SOURCE_TYPES + "compositeSynthetic"
    """Holds a part that was never photographed, such as a sampled face."""


_SYNTHETIC_TYPES = ("compositeSynthetic", "AlgorithmicMedia", "algorithmicMedia")
_NAMESPACES = {
    "xml": "http://www.w3.org/XML/1998/namespace",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "cc": "http://creativecommons.org/ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
}
_PREFIXES = {"{" + uri: prefix for prefix, uri in _NAMESPACES.items()}
CAPTURE_TIME = frozenset({"exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate"})
# A panorama's other properties hold dates, the software's name and a compass heading.
PANORAMA_LAYOUT = ("GPano:Projection", "GPano:UsePanorama", "GPano:Cropped", "GPano:FullPano")
# Keywords are not among these: photo managers copy their face tags there.
_KEPT = (
    *("dc:rights", "xmpRights:", "cc:", "plus:", "dc:creator", "Iptc4xmpCore:CreatorContactInfo"),
    *("photoshop:Credit", "photoshop:Source", "photoshop:Headline", "dc:title", "dc:description"),
    *("xmp:Rating", "xmp:Label", "GPano:", *CAPTURE_TIME),
)
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MAX_PROPERTY_BYTES = 8_000
_MAX_KEPT_BYTES = 60_000  # A JPEG has one segment of 64 kB for the packet.


def kept_properties(packet: bytes, texts: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The allowed properties, each as its XML by its name, such as "dc:rights".

    `texts`, by the same names, stand in for properties that the packet lacks.
    """
    found = {name: _property_of(name, values) for name, values in texts.items()}
    for name, element in _properties(packet):
        if name.startswith(_KEPT) and (name not in found or "".join(element.itertext()).strip()):
            with suppress(KeyError, RecursionError):  # It holds a structure that we do not know.
                found[name] = _as_xml(element)
    kept = {}
    room = _MAX_KEPT_BYTES
    for name, xml in found.items():
        if (size := len(xml.encode())) <= min(room, _MAX_PROPERTY_BYTES):
            kept[name] = xml
            room -= size
    return kept


def _property_of(name: str, values: Sequence[str]) -> str:
    """Authors are a list. Dublin Core's other texts have a language, here the default one."""
    texts = [html.escape(_NOT_IN_XML.sub("", value), quote=False) for value in values]
    content = "; ".join(texts)
    if name == "dc:creator":
        content = f"<rdf:Seq>{''.join(f'<rdf:li>{text}</rdf:li>' for text in texts)}</rdf:Seq>"
    elif name.startswith("dc:"):
        content = f'<rdf:Alt><rdf:li xml:lang="x-default">{content}</rdf:li></rdf:Alt>'
    return f"<{name}>{content}</{name}>"


def declared_provenance(packet: bytes) -> Provenance:
    """The label that an edit must carry at least: what was synthetic stays so."""
    return provenance_of(_value(packet, "Iptc4xmpExt:DigitalSourceType"))


def provenance_of(source_type: str) -> Provenance:
    """The label of an edit of a file that declares `source_type`, which may be empty."""
    is_synthetic = source_type.endswith(_SYNTHETIC_TYPES)
    return Provenance.COMPOSITE_SYNTHETIC if is_synthetic else Provenance.COMPOSITE


def has_our_label(packet: bytes) -> bool:
    """Other editors call their work a composite too, so the tool's name has to match as well."""
    source_type = _value(packet, "Iptc4xmpExt:DigitalSourceType")
    is_ours = _value(packet, "xmp:CreatorTool") == CREATOR_TOOL
    return is_ours and any(source_type == provenance.value for provenance in Provenance)


def labelled_packet(provenance: Provenance, properties: Mapping[str, str]) -> bytes:
    """An XMP packet of the label and of `properties`, as `kept_properties` gives them."""
    body = (
        f"<Iptc4xmpExt:DigitalSourceType>{provenance.value}</Iptc4xmpExt:DigitalSourceType>"
        f"<xmp:CreatorTool>{CREATOR_TOOL}</xmp:CreatorTool>{''.join(properties.values())}"
    )
    declarations = "".join(
        f' xmlns:{prefix}="{uri}"'
        for prefix, uri in _NAMESPACES.items()
        if prefix not in ("xml", "rdf") and f"{prefix}:" in body
    )
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}">'
        f'<rdf:Description rdf:about=""{declarations}>{body}</rdf:Description>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def _properties(packet: bytes) -> Iterator[tuple[str, ElementTree.Element]]:
    """The top-level properties in known namespaces, whether elements or attributes."""
    if not packet:
        return
    try:
        root = ElementTree.fromstring(packet.strip(b"\0 \r\n"))
    except ElementTree.ParseError, LookupError, ValueError:
        return
    for rdf in root.iter(f"{{{_NAMESPACES['rdf']}}}RDF"):
        for description in rdf:
            for name, value in description.attrib.items():
                ElementTree.SubElement(description, name).text = value
            for element in description:
                if element.tag.partition("}")[0] in _PREFIXES:
                    yield _prefixed(element.tag), element


def _value(packet: bytes, wanted: str) -> str:
    for name, element in _properties(packet):
        if name == wanted:
            return element.get(f"{{{_NAMESPACES['rdf']}}}resource", element.text or "").strip()
    return ""


def _prefixed(name: str) -> str:
    uri, _, local = name.partition("}")
    return f"{_PREFIXES[uri]}:{local}"


def _as_xml(element: ElementTree.Element) -> str:
    """With the customary prefixes, which ElementTree takes only from a process-wide table."""
    name = _prefixed(element.tag)
    attributes = "".join(f' {_prefixed(key)}="{html.escape(v)}"' for key, v in element.items())
    content = "".join(map(_as_xml, element)) or html.escape(element.text or "", quote=False)
    return f"<{name}{attributes}>{content}</{name}>"
