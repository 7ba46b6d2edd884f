"""Put a person and an expression into a scene (Blanz et al. 2004, sections 4 and 5)."""

from dataclasses import replace

from facegraft.compositing.background import meet_outline
from facegraft.compositing.blending import blend
from facegraft.compositing.layers import Layers
from facegraft.compositing.occlusion import occlude
from facegraft.method import AUTO, Method, as_method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.transfer.painting import paint_face
from facegraft.transfer.shape import pose_face


def compose(
    identity: Identity, expression: Expression, scene: Scene, *, method: Method | str = AUTO
) -> Layers:
    """The layers that show `identity` with `expression` in the place of the scene's face."""
    method = _suited_to(scene, expression, as_method(method))
    geometry = pose_face(identity, expression, scene, method)
    painted = paint_face(identity, expression, scene, geometry, method)
    background = meet_outline(scene, geometry, painted, method)
    occlusion = occlude(scene, background, painted.box, method)
    face = blend(painted, background, occlusion, scene, method)
    return Layers(
        background.layer, face, occlusion.front, geometry.pose.px_per_mm, identity.synthetic
    )


def _suited_to(scene: Scene, expression: Expression, method: Method) -> Method:
    whole_face = method.region == "face" and method.background != "reflect"
    if not (whole_face and method.light == "field" and scene.shows(expression)):
        # The network changes the face that is there, under the light that it has.
        method = replace(method, transfer="relit")
    if method.region != "face":
        # Eyes leave the outline of the face as it is, while a mouth takes the jaw along.
        return replace(method, background="keep" if method.region == "eyes" else "warp")
    if method.background == "reflect" and scene.segmentation is None:
        # Only the segmenter tells where the old contour, the ears and the neck are.
        return replace(method, background="warp", surface="face")
    return method
