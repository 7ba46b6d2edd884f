"""A container's tags: those that pass from the input, and the label that every output carries."""

from collections.abc import Mapping

from facegraft.media.xmp import CREATOR_TOOL, Provenance, provenance_of

_SOURCE_TYPE, _TOOL = "DigitalSourceType", "CreatorTool"
# They describe the input's own coding or container, or may hold a picture of the old face.
_STALE = (
    *("major_brand", "minor_version", "compatible_brands", "encoder", "vendor_id", "duration"),
    *("bps", "number_of_", "_statistics_", "alpha_mode", "xmp", "com.apple.quicktime.artwork"),
    *(_SOURCE_TYPE.lower(), _TOOL.lower()),
)
_IMPERSONAL = ("language", "stereo_mode")
_CAPTURE_TIME = ("creation_time", "com.apple.quicktime.creationdate", "date_recorded")


def kept_tags(tags: Mapping[str, str], *, private: bool, keep_time: bool) -> dict[str, str]:
    """Of a file or of one stream. If `private`, no place, device, title or name passes."""
    if private:
        allowed = _IMPERSONAL + _CAPTURE_TIME * keep_time
        return {key: value for key, value in tags.items() if key.lower() in allowed}
    return {key: value for key, value in tags.items() if not key.lower().startswith(_STALE)}


def label_tags(provenance: Provenance) -> dict[str, str]:
    return {_SOURCE_TYPE: provenance.value, _TOOL: CREATOR_TOOL}


def declared_provenance(tags: Mapping[str, str]) -> Provenance:
    return provenance_of(_value(tags, _SOURCE_TYPE))


def has_our_label(tags: Mapping[str, str]) -> bool:
    return _value(tags, _TOOL) == CREATOR_TOOL and bool(_value(tags, _SOURCE_TYPE))


def _value(tags: Mapping[str, str], wanted: str) -> str:
    """Matroska puts keys in capitals."""
    return next((value for key, value in tags.items() if key.lower() == wanted.lower()), "")
