import datetime
import io
import json
import pickle
import sys

import c2pa
import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

from facegraft.errors import InputError, MissingExtraError
from facegraft.media.credentials import Signer
from facegraft.media.picture import Picture, Provenance
from facegraft.media.reading import decode_picture, load_picture
from facegraft.media.writing import encode_picture, is_labelled

PEM = serialization.Encoding.PEM


def issue(folder, key=None, *, days_left=30, password=None):
    """Writes a signing certificate from a throwaway authority, and its key. Returns both paths."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    authority = ec.generate_private_key(ec.SECP256R1())
    now = datetime.datetime.now(datetime.UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string("CN=Test signer,O=Test studio"))
        .issuer_name(x509.Name.from_rfc4514_string("CN=Test authority,O=Test studio"))
        .public_key(key.public_key())
        .serial_number(1)
        .not_valid_before(now - datetime.timedelta(days=30))
        .not_valid_after(now + datetime.timedelta(days=days_left))
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.KeyUsage(True, *[False] * 8), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION]), False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()), False
        )
        .sign(authority, hashes.SHA256())
    )
    lock = (
        serialization.BestAvailableEncryption(password)
        if password
        else serialization.NoEncryption()
    )
    folder.mkdir(exist_ok=True)
    (folder / "chain.pem").write_bytes(certificate.public_bytes(PEM))
    (folder / "key.pem").write_bytes(
        key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, lock)
    )
    return folder / "chain.pem", folder / "key.pem"


def verified(data, suffix):
    with c2pa.Reader(suffix[1:], io.BytesIO(data)) as reader:
        return json.loads(reader.json())


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic", ".avif", ".gif"])
def test_a_signed_picture_verifies_and_keeps_its_label(tmp_path, photo, suffix):
    signer = pickle.loads(pickle.dumps(Signer(*issue(tmp_path))))
    picture, path = (
        Picture(photo, provenance=Provenance.COMPOSITE_SYNTHETIC),
        tmp_path / f"a{suffix}",
    )
    picture.save(path, signer=signer)
    report = verified(path.read_bytes(), suffix)
    manifest = report["manifests"][report["active_manifest"]]
    assert report["validation_state"] == "Valid"
    assert manifest["signature_info"]["issuer"] == "Test studio"
    assert Provenance.COMPOSITE_SYNTHETIC.value in json.dumps(manifest["assertions"])
    assert "thumbnail" not in manifest
    assert is_labelled(path)
    np.testing.assert_array_equal(
        load_picture(path), decode_picture(encode_picture(picture, suffix))
    )


def test_a_change_after_signing_is_noticed(tmp_path, photo):
    data = bytearray(encode_picture(Picture(photo), ".jpg", signer=Signer(*issue(tmp_path))))
    data[-20] ^= 1
    assert verified(bytes(data), ".jpg")["validation_state"] == "Invalid"


@pytest.mark.parametrize(
    "make_key",
    [
        ed25519.Ed25519PrivateKey.generate,
        lambda: ec.generate_private_key(ec.SECP384R1()),
        lambda: rsa.generate_private_key(65537, 2048),
    ],
)
def test_the_algorithm_follows_the_key(tmp_path, photo, make_key):
    data = encode_picture(Picture(photo), ".jpg", signer=Signer(*issue(tmp_path, make_key())))
    assert verified(data, ".jpg")["validation_state"] == "Valid"


def test_an_unusable_certificate_or_key_is_refused_before_any_work(tmp_path):
    chain, key = issue(tmp_path)
    for pair, cause in [
        ((tmp_path / "missing.pem", key), r"missing\.pem: No such file"),
        ((key, chain), "give a PEM certificate"),
        ((chain, issue(tmp_path / "other")[1]), "is not the key of"),
        (issue(tmp_path / "locked", password=b"word"), "without a password"),
        (issue(tmp_path / "expired", days_left=-1), r"chain\.pem: cannot sign"),
    ]:
        with pytest.raises(InputError, match=cause):
            Signer(*pair)


def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "c2pa", None)
    with pytest.raises(MissingExtraError, match='"c2pa" extra'):
        Signer(*issue(tmp_path))
