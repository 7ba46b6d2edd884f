"""`facegraft train`: build the models."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from facegraft.cli import options
from facegraft.cli.progress import progress_bar
from facegraft.errors import MissingExtraError

command = typer.Typer(help="Build the models. Needs the train extra.")


@command.command()
def segmenter(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL.onnx")],
    sets: Annotated[
        list[Path] | None, typer.Argument(metavar="SET...", help="Folders of `facegraft label`.")
    ] = None,
    public: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="Add the public collections of the shipped network."),
    ] = None,
    architecture: Annotated[
        Literal["small", "fcn8s-vgg"], typer.Option(help="The shipped one, or the paper's.")
    ] = "small",
    vgg_weights: Annotated[
        str,
        typer.Option(metavar="NAME|DIR", help="A model on the hub, or a folder with its weights."),
    ] = "timm/vgg16.tv_in1k",
    hands: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Cut-outs of hands to paste over faces.")
    ] = None,
    meshes: Annotated[
        list[Path] | None,
        typer.Option("--mesh", metavar="FILE", help="Your own 3D occluder. Can be repeated."),
    ] = None,
    objects: Annotated[bool, typer.Option(help="Generated objects, hair, masks and hats.")] = True,
    solids: Annotated[
        bool, typer.Option("--3d/--no-3d", help="Spectacles, sunglasses and microphones.")
    ] = True,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="[default: 10 a face, at least 600]")
    ] = None,
    batch_size: Annotated[int, typer.Option(metavar="N", min=1, max=1024)] = 24,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = 0,
    threads: Annotated[int, typer.Option(metavar="N", min=1, max=256)] = 1,
    resume: Annotated[
        bool, typer.Option("--resume/--restart", help="Go on from MODEL.onnx.checkpoint, if any.")
    ] = True,
    force: options.Force = False,
) -> None:
    """Train the network that finds the visible face.

    A checkpoint is written every minute and on Ctrl-C. Run the same command to go on from it.
    """
    if not all(map(find_spec, ["torch", "onnx", "safetensors"])):
        raise MissingExtraError("Training", "train")
    if meshes and not solids:
        raise typer.BadParameter("--mesh adds to the 3D occluders, which --no-3d turns off")
    from facegraft.training.segmenter.recipe import train_segmenter

    with progress_bar("Training") as update:
        train_segmenter(
            sets or [],
            output,
            public=public,
            architecture=architecture,
            vgg_weights=vgg_weights,
            hands=hands,
            meshes=meshes or [],
            objects=objects,
            solids=solids,
            steps=steps,
            batch_size=batch_size,
            seed=seed,
            threads=threads,
            resume=resume,
            force=force,
            progress=update,
        )
    print(f"{output}: use it with `facegraft segment --model`, or set FACEGRAFT_SEGMENTER")
