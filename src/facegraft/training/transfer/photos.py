"""The photos that the transfer learns from, and the people who are held out of them."""

from dataclasses import dataclass
from pathlib import Path

from facegraft.errors import InputError

HELD_OUT_COUNT = 20
# A few people have hundreds of photos, and must not outweigh the rest.
MOST_PHOTOS_EACH = 16


@dataclass(frozen=True)
class Photo:
    path: Path
    person: str
    sitting: str = ""
    """In the London Set: the person and the view, which a calm and a smiling photo share."""

    @property
    def smiles(self) -> bool:
        return self.path.parent.name.startswith("smiling")


def held_out_sitters(data: Path) -> list[str]:
    """The file names of the London Set sitters whom the transfer never sees."""
    names = sorted(path.name for path in data.glob("london/neutral_front/*.jpg"))
    return names[::4][:HELD_OUT_COUNT]


def training_photos(data: Path) -> list[Photo]:
    """Without the held-out sitters, and without anyone who is in LFW's test folds."""
    held_out, photos = held_out_sitters(data), []
    for path in sorted(data.glob("london/*_*/*.jpg")):
        view = path.parent.name.partition("_")[2]
        if view.endswith(("front", "3quarter")) and path.name not in held_out:
            photos.append(Photo(path, f"london {path.stem}", f"{path.stem} {view}"))
    tested = {path.stem.rpartition("_")[0] for path in data.glob("lfw/**/*.jpg")}
    found = (*data.glob("lfw-people/*/*.jpg"), *data.glob("lfw-parts/*/images/*.jpg"))
    albums: dict[str, list[Path]] = {}
    for name, path in sorted({path.stem: path for path in sorted(found)}.items()):
        albums.setdefault(name.rpartition("_")[0], []).append(path)
    for person, album in albums.items():
        if person not in tested:
            photos += [Photo(path, person) for path in album[:MOST_PHOTOS_EACH]]
    if not (held_out and albums):
        raise InputError(f"{data}: lacks the folder london or lfw-people; see docs/transfer.md")
    return photos
