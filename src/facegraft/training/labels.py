"""Labels that may leave a choice: each pixel holds one bit for every `Part` that it could show.

Training rewards the summed probability of those parts, so a video's "not face", a doubtful band
along a hairline and an exact label are all one kind of data.
"""

from facegraft.model.segmentation import Part

OTHER, FACE, HAIR, SKIN, SPECTACLES, LENS = (1 << part for part in Part)
ANYTHING = (1 << len(Part)) - 1
NOT_FACE = ANYTHING ^ FACE
EYEWEAR = SPECTACLES | LENS
