"""A folder of pictures and their face masks. docs/segmentation.md gives the format."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facegraft.arrays import Indices, Pixels
from facegraft.errors import InputError, OutputError
from facegraft.media.files import PICTURE_SUFFIXES, PathLike, atomic_write, list_media
from facegraft.media.masks import load_mask, save_mask
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.storage.archive import DAMAGE, LARGEST_VALUE

FORMAT, VERSION = "facegraft-label-set", 1
MANIFEST = "set.json"
FACE_FROM = 128


@dataclass(frozen=True)
class LabelSet:
    """Every change is on disk when its method returns."""

    folder: Path

    @classmethod
    def open(cls, folder: PathLike) -> LabelSet:
        path = Path(folder, MANIFEST)
        if not path.is_file():
            raise InputError(
                f"{folder}: is not a label set, as it has no {MANIFEST};"
                " make one with `facegraft label`"
            )
        try:
            manifest = json.loads(path.read_bytes())
            kind, version = manifest["format"], manifest["version"]
        except DAMAGE as error:
            raise InputError(
                f"{path}: is damaged; see docs/segmentation.md for its form"
            ) from error
        if (kind, version) != (FORMAT, VERSION):
            raise InputError(
                f"{path}: is version {version!r} of {kind!r}, and this facegraft reads"
                f" version {VERSION} of {FORMAT!r}; upgrade facegraft"
            )
        return cls(Path(folder))

    @classmethod
    def open_or_create(cls, folder: PathLike) -> LabelSet:
        """The set in `folder`, or a new one if the folder is missing or empty."""
        path = Path(folder)
        if not (path / MANIFEST).exists():
            if path.exists() and (path.is_file() or any(path.glob("[!.]*"))):
                raise OutputError(f"{folder}: exists and is not a label set; name a new folder")
            with atomic_write(path / MANIFEST) as partial:
                partial.write_text(json.dumps({"format": FORMAT, "version": VERSION}) + "\n")
        return cls.open(folder)

    @property
    def names(self) -> list[str]:
        return list(self.picture_paths())

    def picture_paths(self) -> dict[str, Path]:
        folder, paths = self.folder / "images", dict[str, Path]()
        if folder.is_dir():
            for path in list_media(folder, suffixes=PICTURE_SUFFIXES, recursive=False):
                if (twin := paths.setdefault(path.stem, path)) is not path:
                    raise InputError(f"{path}: shares its mask with {twin.name}; rename one")
        return paths

    def picture(self, name: str) -> Picture:
        return load_picture(self._picture_path(name))

    def mask(self, name: str, *, shape: tuple[int, ...] | None = None) -> Pixels:
        """(height, width) uint8, 255 on the face. A mask of another `shape` is refused."""
        return load_mask(self._file("masks", name, ".png"), shape=shape)

    def regions(self, name: str) -> Indices:
        """(height, width) numbers of regions, and 0 where there is none."""
        regions = self._detail(name, "regions", lambda array: array.ndim == 2)
        return np.zeros(self.mask(name).shape, np.uint16) if regions is None else regions

    def landmarks(self, name: str) -> Landmarks | None:
        """Those of the face that the mask is of, if they were stored."""
        points_px = self._detail(name, "landmarks", lambda array: array.shape == (478, 3))
        return None if points_px is None else Landmarks(points_px)

    def add(
        self, name: str, pixels: Pixels, mask: Pixels, landmarks: Landmarks, regions: Indices
    ) -> None:
        with atomic_write(self._file("regions", name, ".npz")) as partial:
            np.savez_compressed(partial, regions=regions, landmarks=landmarks.points_px)
        self._save_mask(name, mask)
        # The picture is written last, since a frame belongs to the set once its picture exists.
        Picture(pixels).save(self._file("images", name, ".png"), force=True)

    def toggle_region(self, name: str, x_px: float, y_px: float) -> Pixels:
        """Take the region at a point into the face, or out of it. Returns the new mask."""
        regions = self.regions(name)
        mask, row, column = self.mask(name, shape=regions.shape), round(y_px), round(x_px)
        if 0 <= row < regions.shape[0] and 0 <= column < regions.shape[1] and regions[row, column]:
            mask = np.where(
                regions == regions[row, column], 255 * (mask[row, column] < FACE_FROM), mask
            ).astype(np.uint8)
            self._save_mask(name, mask)
        return mask

    def remove(self, name: str) -> None:
        self._picture_path(name).unlink()
        self._file("masks", name, ".png").unlink(missing_ok=True)
        self._file("regions", name, ".npz").unlink(missing_ok=True)

    def _save_mask(self, name: str, mask: Pixels) -> None:
        save_mask(mask, self._file("masks", name, ".png"), force=True)

    def _file(self, kind: str, name: str, suffix: str) -> Path:
        if Path(name).name != name:
            raise InputError(f"{self.folder}: {name!r} is a path; give the name of a frame")
        return self.folder / kind / f"{name}{suffix}"

    def _picture_path(self, name: str) -> Path:
        path = self.picture_paths().get(name)
        if path is None:
            raise InputError(f"{self.folder}: has no frame {name!r}; check the name")
        return path

    def _detail(self, name: str, key: str, fits: Callable[[Indices], bool]) -> Indices | None:
        path = self._file("regions", name, ".npz")
        if not path.exists():
            return None
        try:
            with path.open("rb") as file:
                array = np.asarray(np.load(file)[key])
            if not (fits(array) and np.abs(array).max() < LARGEST_VALUE):
                raise ValueError(f"its {key} are out of shape or range")
            return array
        except (OSError, *DAMAGE) as error:
            raise InputError(f"{path}: is damaged; delete it, or label the video again") from error
