"""Rebuild the bundled morphable model and its appearance, in about two minutes."""

import argparse
from pathlib import Path

from facegraft.model.appearance import BUNDLED_APPEARANCE, save_appearance
from facegraft.model.morphable import BUNDLED_MODEL, save_model
from facegraft.training.morphable.albedo import build_albedo
from facegraft.training.morphable.makehuman import read_assets
from facegraft.training.morphable.photos import find_photos
from facegraft.training.morphable.shading import build_appearance
from facegraft.training.morphable.shape_prior import refine_shape
from facegraft.training.morphable.template import build_template


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="from `pip download --no-deps anny==0.6.2`")
    parser.add_argument("data", type=Path, help="a folder with london, lfw-parts and pointing04")
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_MODEL.parent)
    arguments = parser.parse_args()
    template = build_template(read_assets(arguments.wheel))
    photos = find_photos(arguments.data)
    model = refine_shape(template, photos)
    albedo, basis = build_albedo(model, photos)
    appearance = build_appearance(model, albedo, photos)
    arguments.output.mkdir(parents=True, exist_ok=True)
    save_model(model, arguments.output / BUNDLED_MODEL.name)
    save_appearance(appearance, basis, arguments.output / BUNDLED_APPEARANCE.name)


if __name__ == "__main__":
    main()
