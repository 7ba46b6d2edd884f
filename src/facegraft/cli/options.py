"""Options that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facegraft.errors import InputError
from facegraft.media.video.choices import Codec, Quality

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer

MethodName = Annotated[
    Literal["auto", "nirkin", "blanz"],
    typer.Option("--method", help="The best mix, or one paper's pipeline and nothing more."),
]
RelightingMethod = Annotated[
    Literal["auto", "blanz"],
    typer.Option("--method", help="The best mix, or the paper's pipeline."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace an existing file that facegraft did not make.")
]
VisibleLabel = Annotated[
    bool, typer.Option("--visible-label", help="Add a mark that says that the picture is altered.")
]
Certificate = Annotated[
    Path | None,
    typer.Option(
        "--c2pa-certificate",
        metavar="PEM",
        help="Sign Content Credentials with this certificate chain (the c2pa extra).",
    ),
]
PrivateKey = Annotated[
    Path | None, typer.Option("--c2pa-key", metavar="PEM", help="The certificate's private key.")
]
VideoCodec = Annotated[
    Codec | None,
    typer.Option("--codec", help="Of a video. By default, an editing codec stays as it is."),
]
VideoQuality = Annotated[
    Quality | None, typer.Option("--quality", help="Of a video.  [default: high]")
]
RecognizerFile = Annotated[
    Path | None,
    typer.Option(
        "--recognizer", metavar="FILE.onnx", help="A face recogniser in place of OpenCV's SFace."
    ),
]
ModelFile = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="FILE.h5", help="A Basel Face Model in place of the bundled model."
    ),
]
PointsFile = Annotated[
    Path | None,
    typer.Option("--points", metavar="FILE", help="Named points on a face that is not found."),
]
FaceNumber = Annotated[
    int | None,
    typer.Option("--face", metavar="N", min=1, help="Which face to take, if not the main one."),
]
Seed = Annotated[
    int, typer.Option("--seed", metavar="N", help="The same seed gives the same results.")
]
Workers = Annotated[
    int | None,
    typer.Option(
        "--workers", metavar="N", min=1, help="Processes of a batch; by default one for each core."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run a batch on this Dask cluster (the cluster extra).",
    ),
]
Record = Annotated[
    Path | None,
    typer.Option(
        "--record",
        metavar="FILE",
        help="Keep a batch's JSON Lines record here, and not in your state folder.",
    ),
]


def names_a_folder(output: str) -> bool:
    """`output` is text, since a `Path` drops the slash that tells of a new folder."""
    return output.endswith(("/", os.sep)) or Path(output).is_dir()


def signer_from(certificate: Path | None, key: Path | None) -> "Signer | None":
    """The signer that the `Certificate` and `PrivateKey` options ask for."""
    if certificate is None and key is None:
        return None
    if certificate is None or key is None:
        raise InputError("signing needs both --c2pa-certificate and --c2pa-key")
    from facegraft.media.credentials import Signer

    return Signer(certificate, key)
