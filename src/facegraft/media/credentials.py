"""Content Credentials (C2PA): the provenance label, signed with the user's certificate."""

import io
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image

from facegraft.errors import InputError, MissingExtraError, OutputError
from facegraft.media.files import PathLike
from facegraft.media.formats.pillow import encode_image
from facegraft.media.xmp import CREATOR_TOOL, Provenance

_CURVE_ALGORITHMS = {"secp256r1": "es256", "secp384r1": "es384", "secp521r1": "es512"}
_SETTINGS = {
    "builder": {"thumbnail": {"enabled": False}},
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
}


@dataclass(frozen=True)
class Signer:
    """Signs outputs on this machine: no time-stamp server or any other is contacted.

    `certificate` is a PEM file of the signing certificate and then its intermediates. `key` is
    a PEM file of its private key, without a password. Both are tried at once, so that a job does
    not find out at its end. Only their paths are kept, which is all that workers receive.
    """

    certificate: PathLike
    key: PathLike

    def __post_init__(self) -> None:
        trial = io.BytesIO(encode_image(Image.new("RGB", (8, 8)), ".jpg"))
        try:
            self.sign(trial, io.BytesIO(), ".jpg", Provenance.COMPOSITE)
        except OutputError as error:
            raise InputError(str(error)) from error

    def sign(
        self, original: BinaryIO, signed: BinaryIO, suffix: str, provenance: Provenance
    ) -> None:
        """Copy a picture or a video, with a manifest, to `signed`: open to write and to read."""
        try:
            import c2pa  # type: ignore[import-untyped]
        except ImportError:
            raise MissingExtraError("Signing with Content Credentials", "c2pa") from None

        algorithm, chain, key = self._read_pair()
        try:
            with (
                c2pa.Signer.from_info(c2pa.C2paSignerInfo(algorithm, chain, key, None)) as signer,
                c2pa.Settings.from_dict(_SETTINGS) as settings,
                c2pa.Context(settings) as context,
                c2pa.Builder(_manifest(provenance), context) as builder,
            ):
                builder.sign(signer, suffix[1:].lower(), original, signed)
        except c2pa.C2paError as error:
            cause = " ".join(str(error).split())
            raise OutputError(
                f"{self.certificate}: cannot sign with it ({cause});"
                " use a current C2PA signing certificate that is not self-signed"
            ) from error

    def _read_pair(self) -> tuple[str, bytes, bytes]:
        """The algorithm's name, and the chain and the key in the forms that c2pa takes."""
        from cryptography import x509
        from cryptography.hazmat.primitives import serialization
        from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

        try:
            chain = x509.load_pem_x509_certificates(Path(self.certificate).read_bytes())
        except (OSError, ValueError) as error:
            raise _unreadable(self.certificate, error, "a PEM certificate") from error
        try:
            key = serialization.load_pem_private_key(Path(self.key).read_bytes(), None)
        except (OSError, TypeError, ValueError) as error:
            raise _unreadable(self.key, error, "a PEM private key without a password") from error
        if key.public_key() != chain[0].public_key():
            raise InputError(
                f"{self.key}: is not the key of the first certificate in {self.certificate};"
                " put the signing certificate first"
            )
        if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in _CURVE_ALGORITHMS:
            algorithm = _CURVE_ALGORITHMS[key.curve.name]
        elif isinstance(key, rsa.RSAPrivateKey):
            algorithm = "ps256"
        elif isinstance(key, ed25519.Ed25519PrivateKey):
            algorithm = "ed25519"
        else:
            raise InputError(f"{self.key}: C2PA has no such kind of key; use P-256, RSA or Ed25519")
        pem = serialization.Encoding.PEM
        return (
            algorithm,
            b"".join(certificate.public_bytes(pem) for certificate in chain),
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        )


def _unreadable(path: PathLike, error: Exception, wanted: str) -> InputError:
    cause = error.strerror if isinstance(error, OSError) else "cannot be read"
    return InputError(f"{path}: {cause}; give {wanted}")


def _manifest(provenance: Provenance) -> dict[str, Any]:
    """It lists no ingredients: their names and thumbnails would give the inputs away."""
    tool = {"name": CREATOR_TOOL, "version": version("facegraft")}
    created = {
        "action": "c2pa.created",
        "digitalSourceType": provenance.value,
        "softwareAgent": tool,
    }
    return {
        "claim_generator_info": [tool],
        "assertions": [{"label": "c2pa.actions", "data": {"actions": [created]}}],
    }
