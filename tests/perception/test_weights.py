"""Every download here goes to a server of the test's own, on loopback."""

import datetime
import hashlib
import io
import ipaddress
import logging
import os
import socket
import ssl
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from facegraft.cli import invoke
from facegraft.errors import ModelError
from facegraft.media.samples import sample_paths
from facegraft.perception import downloads, weights
from facegraft.perception.weights import Model, Package

NETS = {"nets/a.tflite": b"first", "nets/b.tflite": b"second"}
OLD, LAST, NEW = (
    "nets-0.9-cp311-cp311-win_amd64.whl",
    "nets-1.0-cp311-cp311-manylinux_2_28_x86_64.whl",
    "nets-2.0-py3-none-any.whl",
)


def digest(content):
    return hashlib.sha256(content).hexdigest()


def wheel(name, files):
    version = name.split("-")[1]
    info, buffer = f"nets-{version}.dist-info", io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: nets\nVersion: {version}"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0")
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    """An index, a model storage and a hub. Asked as a proxy, it answers for them itself."""

    def do_GET(self):
        site, path = self.server, urlsplit(self.path).path
        site.asked.append(path)
        site.login = self.headers["Authorization"]
        names = [name.removeprefix("/files/") for name in site.files if name.endswith(".whl")]
        page = "".join(f'<a href="/files/{name}">{name}</a>' for name in names).encode()
        body = page if path == "/simple/nets/" else site.files.get(path)
        status = site.refusals.pop() if site.refusals else 404 if body is None else 200
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.asked, self.refusals = folder, [], []
        self.host = f"127.0.0.1:{self.server_port}"
        self.files = {
            f"/files/{OLD}": wheel(OLD, NETS),
            f"/files/{LAST}": wheel(LAST, NETS),
            f"/files/{NEW}": wheel(NEW, {}),
            "/someone/third/resolve/main/c.onnx": b"third",
        }
        self.files |= {f"/storage/{path}": content for path, content in NETS.items()}

    def remove(self, *endings):
        self.files = {k: v for k, v in self.files.items() if not k.endswith(endings)}

    def wheels_asked(self):
        return [path.removeprefix("/files/") for path in self.asked if path.endswith(".whl")]

    def kept(self):
        return sorted(path.name for path in self.folder.iterdir() if path.name != ".lock")


@pytest.fixture
def move(monkeypatch):
    """`move(url)` makes that the place of the index, the storage and the hub."""

    def to(url):
        package = Package("nets<=1.0")
        models = [
            Model(path, "CC0", path, package, digest(content), f"{url}/storage/{path}")
            for path, content in NETS.items()
        ]
        hubs = Model("Third", "MIT", "c.onnx", "someone/third", digest(b"third"), only_for="sums")
        monkeypatch.setattr(weights, "MODELS", (*models, hubs))
        monkeypatch.setenv("PIP_INDEX_URL", f"{url}/simple")
        monkeypatch.setattr(
            "huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE",
            url + "/{repo_id}/resolve/{revision}/{filename}",
        )

    return to


@pytest.fixture
def site(tmp_path, monkeypatch, move):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.lower().endswith(("_proxy", "_ca_bundle")):
            monkeypatch.delenv(name)
    for name in "PIP_CONFIG_FILE", "UV_CONFIG_FILE":
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("PIP_RETRIES", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(downloads, "PAUSES_S", (0,))
    with Site(tmp_path / "modèles") as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FACEGRAFT_MODELS", str(server.folder))
        move(f"http://{server.host}")
        yield server
        server.shutdown()


@pytest.fixture
def dead_host():
    """A port of our own on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def load(*numbers):
    return [weights.load(weights.MODELS[number]) for number in numbers]


def test_first_runs_at_once_share_one_wheel_and_keep_the_models_alone(site, caplog):
    with caplog.at_level(logging.INFO, logger="facegraft"), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(load, [0, 1] * 2)) == [[b"first"], [b"second"]] * 2
    assert site.wheels_asked() == [LAST]
    assert site.kept() == ["a.tflite", "b.tflite"]
    assert caplog.text.count("Fetching the wheel of nets") == 1


def test_an_older_wheel_for_another_platform_repairs_a_damaged_file(site):
    site.remove(LAST)
    site.folder.mkdir()
    (site.folder / "a.tflite").write_bytes(b"fir")
    assert load(0) == [b"first"]
    assert site.wheels_asked() == [OLD]


@pytest.mark.parametrize(
    "left",
    [None, b"cut sho", wheel(LAST, {"nets/a.tflite": b"other"})],
    ids=["none", "cut", "altered"],
)
def test_the_storage_serves_where_no_sound_wheel_is_left(site, left):
    site.remove(OLD, LAST)
    site.files |= {f"/files/{LAST}": left} if left else {}
    assert load(0) == [b"first"]
    assert site.kept() == ["a.tflite", "b.tflite"]


def test_the_cause_at_each_source_is_named_and_nothing_is_kept(site):
    site.remove(OLD, LAST)
    site.files["/storage/nets/a.tflite"] = site.files["/storage/nets/b.tflite"] = b"other"
    with pytest.raises(ModelError, match=r"no package index offers nets.*download is damaged"):
        load(0)
    assert site.kept() == []


def test_offline_says_why_in_one_line_and_what_to_do(site, move, dead_host):
    move(f"http://{dead_host}")
    with pytest.raises(ModelError, match=r"/simple/nets/.*refused.*refused") as caught:
        load(0)
    assert str(caught.value).endswith(f"to {site.folder}")
    assert "\n" not in str(caught.value)


def test_a_password_is_sent_and_never_shown(site, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:secret@{site.host}/wrong")
    with pytest.raises(downloads.DownloadError, match="404") as caught:
        downloads.download_wheel("nets", site.folder)
    assert site.login == "Basic bWU6c2VjcmV0"
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content"), [("a.tflite", b"first"), (OLD, wheel(OLD, NETS))], ids=["file", "wheel"]
)
def test_a_file_or_wheel_in_the_folder_needs_no_download(site, name, content):
    site.folder.mkdir()
    (site.folder / "a broken.whl").write_bytes(b"PK")
    (site.folder / name).write_bytes(content)
    assert load(0) == [b"first"]
    assert site.asked == []


def test_a_busy_server_and_an_unused_socks_proxy_stop_nothing(site, dead_host, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks5://{dead_host}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for number, content in (0, b"first"), (2, b"third"):
        site.refusals = [503]
        assert load(number) == [content]
    assert site.wheels_asked() == [LAST]


def test_a_proxy_without_a_scheme_is_used_for_a_trusted_host(
    site, move, dead_host, tmp_path, monkeypatch
):
    move(f"http://{dead_host}")
    settings = tmp_path / "pip.conf"
    settings.write_text(f"[install]\nproxy = {site.host}\ntrusted-host = {dead_host}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(settings))
    # With a file of settings, pip also reads the machine's, which may name other sources.
    for name in "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS":
        monkeypatch.setenv(name, tmp_path.as_uri())
    assert load(0, 2) == [b"first", b"third"]
    assert site.wheels_asked() == [LAST]


def serve_tls(site, folder):
    """Puts the site's own certificate in `folder`, named as OpenSSL looks it up."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=mock"), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(address, critical=False)
        .sign(key, hashes.SHA256())
    )
    name_hash = hashlib.sha1(name.public_bytes()[2:]).digest()[3::-1].hex()
    pem, file = serialization.Encoding.PEM, folder / f"{name_hash}.0"
    file.write_bytes(
        certificate.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    accept = site.socket.accept
    site.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0))


def test_a_certificate_is_checked_and_may_be_in_a_folder(site, move, tmp_path, monkeypatch):
    serve_tls(site, tmp_path)
    move(f"https://{site.host}")
    with pytest.raises(ModelError, match="CERTIFICATE_VERIFY_FAILED"):
        load(2)
    monkeypatch.setenv("PIP_CERT", str(tmp_path))
    assert load(0, 2) == [b"first", b"third"]
    assert site.wheels_asked() == [LAST]


def test_uvs_index_is_used(site, dead_host, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://{dead_host}/simple")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://{site.host}/simple")
    assert load(0) == [b"first"]
    assert site.wheels_asked() == [LAST]


def test_a_folder_that_cannot_be_made_is_named(site):
    site.folder.write_text("a file")
    with pytest.raises(ModelError, match=r"cannot keep models there.*FACEGRAFT_MODELS"):
        load(0)


def test_the_hub_is_left_alone_in_its_offline_mode(site, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE"):
        load(2)
    assert site.asked == []


def test_the_command_fails_only_for_a_model_that_swaps_need(site, capsys):
    assert invoke(["models", "--list"]) == 0
    assert capsys.readouterr().out.count("not fetched") == 3
    files, site.files = site.files, {}
    assert invoke(["models"]) == 1
    assert site.asked.count("/simple/nets/") == 1
    site.files = files
    site.remove("c.onnx")
    assert invoke(["models"]) == 0
    listing = capsys.readouterr()
    assert str(site.folder / "b.tflite") in listing.out
    assert "Only sums needs it" in listing.err


def test_a_plain_swap_needs_nothing_from_the_hub(tmp_path):
    for model in weights.MODELS:
        if model.origin and not model.only_for:
            (tmp_path / model.file_name).write_bytes(weights.load(model))
    settings = os.environ | {"FACEGRAFT_MODELS": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "facegraft", "swap", *sample_paths(), "-o", tmp_path / "a.jpg"]
    run = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "Fetching" not in run.stderr
