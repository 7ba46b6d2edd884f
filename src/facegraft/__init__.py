"""Exchange faces in photos and video through an explicit 3D model.

Each public name loads its module when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facegraft.batch.augment import augment as augment
    from facegraft.batch.swaps import swap_many as swap_many
    from facegraft.batch.swaps import swap_pairs as swap_pairs
    from facegraft.errors import FacegraftError as FacegraftError
    from facegraft.errors import NoFaceError as NoFaceError
    from facegraft.evaluation.lfw import evaluate_lfw as evaluate_lfw
    from facegraft.evaluation.masks import evaluate_masks as evaluate_masks
    from facegraft.evaluation.swaps import evaluate_swaps as evaluate_swaps
    from facegraft.jobs.matching import match_face as match_face
    from facegraft.jobs.matching import person_in as person_in
    from facegraft.jobs.swap import replace_faces as replace_faces
    from facegraft.jobs.swap import swap as swap
    from facegraft.jobs.swap_files import Replacement as Replacement
    from facegraft.jobs.swap_files import SwapSettings as SwapSettings
    from facegraft.jobs.swap_files import swap_file as swap_file
    from facegraft.media.picture import Picture as Picture
    from facegraft.media.reading import load_picture as load_picture
    from facegraft.media.samples import sample_paths as sample_paths
    from facegraft.method import AUTO as AUTO
    from facegraft.method import BLANZ as BLANZ
    from facegraft.method import NIRKIN as NIRKIN
    from facegraft.method import Method as Method
    from facegraft.perception.faces import find_faces as find_faces
    from facegraft.pipeline.analyze import analyze as analyze
    from facegraft.pipeline.compose import compose as compose
    from facegraft.pipeline.flatten import flatten as flatten
else:
    _EXPORTS = {
        "batch.augment": ["augment"],
        "batch.swaps": ["swap_many", "swap_pairs"],
        "errors": ["FacegraftError", "NoFaceError"],
        "evaluation.lfw": ["evaluate_lfw"],
        "evaluation.masks": ["evaluate_masks"],
        "evaluation.swaps": ["evaluate_swaps"],
        "jobs.matching": ["match_face", "person_in"],
        "jobs.swap": ["replace_faces", "swap"],
        "jobs.swap_files": ["Replacement", "SwapSettings", "swap_file"],
        "media.picture": ["Picture"],
        "media.reading": ["load_picture"],
        "media.samples": ["sample_paths"],
        "method": ["AUTO", "BLANZ", "NIRKIN", "Method"],
        "perception.faces": ["find_faces"],
        "pipeline.analyze": ["analyze"],
        "pipeline.compose": ["compose"],
        "pipeline.flatten": ["flatten"],
    }
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
