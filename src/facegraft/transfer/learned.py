"""The default transfer: the target's own pixels, with the source's skin and irises."""

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.method import Method
from facegraft.model.appearance import LUMA
from facegraft.model.face import Identity, Scene, Texture
from facegraft.model.mask import Box, ramp, within
from facegraft.rendering.rasteriser import Fragments
from facegraft.transfer.iris import iris_gains, paint_irises, read_iris
from facegraft.transfer.lids import shut_lids
from facegraft.transfer.maps import MAP_PX_PER_MM, face_map, map_layout
from facegraft.transfer.network import Exchange, exchange
from facegraft.transfer.relighting import complexion_gain
from facegraft.transfer.resampling import prepared_for
from facegraft.transfer.skin import paint_skin

# The share of a fine mark that goes if the source has nothing as fine. All would leave a blur.
LOST_UNREPLACED = 0.55
# Over this range of levels, red, green and blue lose these shares of a darkening.
NEAR_WHITE, SHADE_LOST = (200, 250), np.array([0.75, 0.3, 0.0], np.float32)[:, None, None]


def _planned(identity: Identity, scene: Scene, method: Method) -> Exchange:
    """What the network would change in the scene's face to make it this person's."""
    model = scene.geometry.model
    source = prepared_for(identity.texture, scene, match_blur=method.match_detail)
    maps = face_map(source, model), face_map(scene.person.texture, model)
    # A sampled face is there to hide the old one.
    return exchange(source, *maps, hiding=identity.synthetic)


def repaint(
    box: Box,
    fragments: Fragments,
    identity: Identity,
    scene: Scene,
    method: Method,
) -> Pixels:
    """The box of the scene's picture, with the face that `fragments` cover changed."""
    planned = _planned(identity, scene, method)
    model, colourfulness = scene.geometry.model, scene.light.colourfulness
    # A camera's channels near white change little, so a shade that falls there is warm, not grey.
    bright = ramp(planned.target.pixels @ LUMA, *NEAR_WHITE)
    change = planned.change - np.minimum(planned.change[1], 0) * bright * SHADE_LOST
    if colourfulness < 1:
        grey = np.tensordot(LUMA, change, 1)
        change = grey + np.float32(colourfulness) * (change - grey)
    strength = np.float32(method.strength)
    share = strength * (1 - shut_lids(scene, planned.target))
    under = np.ascontiguousarray(scene.picture.pixels[within(box)])
    gates = planned.gates * (share * _fine_shares(identity.texture, scene))
    change = change * share
    if method.skin == "source":
        face = map_layout(model).interpolate(model.region("face")) * strength
        change += np.log(complexion_gain(identity, scene))[:, None, None] * face
    pixels = paint_skin(under, fragments, planned, change, gates, model)
    old, new = (read_iris(each.texture, model) for each in (scene.person, identity))
    if old and new:
        own, vertex = scene.person.texture, model.eye_rims[0, 0, 0]
        shift_px = scene.geometry.vertices_px[vertex, :2] - box[:2] - own.coords_px[vertex]
        gains = iris_gains(old, new, colourfulness) ** strength
        paint_irises(pixels, old, gains, complex(*shift_px))
    return pixels


def _fine_shares(source: Texture, scene: Scene) -> Floats:
    """For each of the `gates`: 0 if its photo, as it is drawn, has nothing finer than the map."""
    px_per_mm = np.array([source.px_per_mm, scene.geometry.pose.px_per_mm], np.float32)
    given, old = ramp(px_per_mm / MAP_PX_PER_MM, 1, 1.7)
    lost = old * max(given, LOST_UNREPLACED)
    return np.array([min(given, old), min(given, old), lost], np.float32)[:, None, None]
