"""How a frame's samples are laid out: their chroma, depth and alpha."""

from dataclasses import dataclass

import av

_CHROMAS = {
    (4, 4): "444",
    (2, 4): "422",
    (2, 2): "420",
    (4, 2): "440",
    (1, 4): "411",
    (1, 1): "410",
}
_DEPTHS = (8, 10, 12, 16)


@dataclass(frozen=True)
class Layout:
    chroma: str
    """Such as "420", or "rgb", which stands for grey too."""
    bits: int
    has_alpha: bool = False

    @staticmethod
    def of(pixel_format: str) -> Layout:
        """The least of the usual ones that holds all that FFmpeg's `pixel_format` does."""
        described = av.VideoFormat(pixel_format)
        parts = described.components
        deepest = max(part.bits for part in parts)
        chroma = "rgb"
        if len(parts) > 2 and not described.is_rgb:
            chroma = _CHROMAS[described.chroma_width(4), described.chroma_height(4)]
        bits = next((each for each in _DEPTHS if each >= deepest), _DEPTHS[-1])
        layout = Layout(chroma, bits, len(parts) in (2, 4))
        if layout.pixel_format not in av.video.format.names:
            return Layout(chroma, _DEPTHS[-1], layout.has_alpha)
        return layout

    @property
    def pixel_format(self) -> str:
        """FFmpeg's name for it, with a plane for each channel."""
        alpha, depth = "a" * self.has_alpha, f"{self.bits}le" * (self.bits > 8)
        return f"gbr{alpha}p{depth}" if self.chroma == "rgb" else f"yuv{alpha}{self.chroma}p{depth}"
