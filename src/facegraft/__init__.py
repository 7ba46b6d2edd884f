"""Exchange faces in photos and video through an explicit 3D model.

Each public name loads its module when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facegraft.batch.anonymize import anonymize_files as anonymize_files
    from facegraft.batch.audit import audit as audit
    from facegraft.batch.augment import augment as augment
    from facegraft.batch.frontalize import frontalize_many as frontalize_many
    from facegraft.batch.swaps import swap_many as swap_many
    from facegraft.batch.swaps import swap_pairs as swap_pairs
    from facegraft.errors import FacegraftError as FacegraftError
    from facegraft.errors import NoFaceError as NoFaceError
    from facegraft.evaluation.frontal import evaluate_frontal as evaluate_frontal
    from facegraft.evaluation.lfw import evaluate_lfw as evaluate_lfw
    from facegraft.evaluation.masks import evaluate_masks as evaluate_masks
    from facegraft.evaluation.swaps import evaluate_swaps as evaluate_swaps
    from facegraft.jobs.anonymization.files import AnonymizeSettings as AnonymizeSettings
    from facegraft.jobs.anonymization.outcome import Correction as Correction
    from facegraft.jobs.anonymize import anonymize as anonymize
    from facegraft.jobs.frontalize import frontalize as frontalize
    from facegraft.jobs.matching import match_face as match_face
    from facegraft.jobs.matching import person_in as person_in
    from facegraft.jobs.reconstruct import reconstruct as reconstruct
    from facegraft.jobs.reconstruct import render_head as render_head
    from facegraft.jobs.swap import replace_faces as replace_faces
    from facegraft.jobs.swap import swap as swap
    from facegraft.jobs.swap_files import Replacement as Replacement
    from facegraft.jobs.swap_files import SwapSettings as SwapSettings
    from facegraft.jobs.swap_files import swap_file as swap_file
    from facegraft.jobs.try_on import add_hairstyle as add_hairstyle
    from facegraft.jobs.try_on import try_on as try_on
    from facegraft.jobs.video import track_faces as track_faces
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
else:
    _EXPORTS = {
        "batch.anonymize": ["anonymize_files"],
        "batch.audit": ["audit"],
        "batch.augment": ["augment"],
        "batch.frontalize": ["frontalize_many"],
        "batch.swaps": ["swap_many", "swap_pairs"],
        "errors": ["FacegraftError", "NoFaceError"],
        "evaluation.frontal": ["evaluate_frontal"],
        "evaluation.lfw": ["evaluate_lfw"],
        "evaluation.masks": ["evaluate_masks"],
        "evaluation.swaps": ["evaluate_swaps"],
        "jobs.anonymization.files": ["AnonymizeSettings"],
        "jobs.anonymization.outcome": ["Correction"],
        "jobs.anonymize": ["anonymize"],
        "jobs.frontalize": ["frontalize"],
        "jobs.matching": ["match_face", "person_in"],
        "jobs.reconstruct": ["reconstruct", "render_head"],
        "jobs.swap": ["replace_faces", "swap"],
        "jobs.swap_files": ["Replacement", "SwapSettings", "swap_file"],
        "jobs.video": ["track_faces"],
        "jobs.try_on": ["add_hairstyle", "try_on"],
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
