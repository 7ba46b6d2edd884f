"""Exchange faces in photos and video through an explicit 3D model.

Each public name loads its module when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facegraft.errors import FacegraftError as FacegraftError
    from facegraft.errors import NoFaceError as NoFaceError
    from facegraft.evaluation.frontal import evaluate_frontal as evaluate_frontal
    from facegraft.evaluation.lfw import evaluate_lfw as evaluate_lfw
    from facegraft.evaluation.masks import evaluate_masks as evaluate_masks
    from facegraft.evaluation.swaps import evaluate_swaps as evaluate_swaps
    from facegraft.jobs.anonymize.audit import audit as audit
    from facegraft.jobs.anonymize.files import AnonymizeSettings as AnonymizeSettings
    from facegraft.jobs.anonymize.folder import anonymize_files as anonymize_files
    from facegraft.jobs.anonymize.outcome import Correction as Correction
    from facegraft.jobs.anonymize.photo import anonymize as anonymize
    from facegraft.jobs.augment import augment as augment
    from facegraft.jobs.frontalize.folder import frontalize_many as frontalize_many
    from facegraft.jobs.frontalize.photo import frontalize as frontalize
    from facegraft.jobs.matching import match_face as match_face
    from facegraft.jobs.matching import person_in as person_in
    from facegraft.jobs.reconstruct.photo import reconstruct as reconstruct
    from facegraft.jobs.reconstruct.photo import render_head as render_head
    from facegraft.jobs.swap.files import Replacement as Replacement
    from facegraft.jobs.swap.files import SwapSettings as SwapSettings
    from facegraft.jobs.swap.files import swap_file as swap_file
    from facegraft.jobs.swap.folder import swap_many as swap_many
    from facegraft.jobs.swap.folder import swap_pairs as swap_pairs
    from facegraft.jobs.swap.photo import replace_faces as replace_faces
    from facegraft.jobs.swap.photo import swap as swap
    from facegraft.jobs.try_on.photo import add_hairstyle as add_hairstyle
    from facegraft.jobs.try_on.photo import try_on as try_on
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
    from facegraft.pipeline.layer_pictures import layer_pictures as layer_pictures
    from facegraft.storage.face_file import load_face as load_face
    from facegraft.storage.face_file import save_face as save_face
    from facegraft.storage.hairstyles import list_hairstyles as list_hairstyles
    from facegraft.storage.hairstyles import load_hairstyle as load_hairstyle
    from facegraft.storage.hairstyles import remove_hairstyle as remove_hairstyle
    from facegraft.storage.mesh_file import save_mesh as save_mesh
    from facegraft.video.editing import track_faces as track_faces
else:
    _EXPORTS = {
        "jobs.anonymize.folder": ["anonymize_files"],
        "jobs.anonymize.audit": ["audit"],
        "jobs.augment": ["augment"],
        "jobs.frontalize.folder": ["frontalize_many"],
        "jobs.swap.folder": ["swap_many", "swap_pairs"],
        "errors": ["FacegraftError", "NoFaceError"],
        "evaluation.frontal": ["evaluate_frontal"],
        "evaluation.lfw": ["evaluate_lfw"],
        "evaluation.masks": ["evaluate_masks"],
        "evaluation.swaps": ["evaluate_swaps"],
        "jobs.anonymize.files": ["AnonymizeSettings"],
        "jobs.anonymize.outcome": ["Correction"],
        "jobs.anonymize.photo": ["anonymize"],
        "jobs.frontalize.photo": ["frontalize"],
        "jobs.matching": ["match_face", "person_in"],
        "jobs.reconstruct.photo": ["reconstruct", "render_head"],
        "jobs.swap.photo": ["replace_faces", "swap"],
        "jobs.swap.files": ["Replacement", "SwapSettings", "swap_file"],
        "video.editing": ["track_faces"],
        "jobs.try_on.photo": ["add_hairstyle", "try_on"],
        "media.picture": ["Picture"],
        "media.reading": ["load_picture"],
        "media.samples": ["sample_paths"],
        "method": ["AUTO", "BLANZ", "NIRKIN", "Method"],
        "perception.faces": ["find_faces"],
        "pipeline.analyze": ["analyze"],
        "pipeline.compose": ["compose"],
        "pipeline.flatten": ["flatten"],
        "pipeline.layer_pictures": ["layer_pictures"],
        "storage.face_file": ["load_face", "save_face"],
        "storage.hairstyles": ["list_hairstyles", "load_hairstyle", "remove_hairstyle"],
        "storage.mesh_file": ["save_mesh"],
    }
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
