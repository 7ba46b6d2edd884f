"""Wheels and plain files, fetched through the indexes, proxy and certificates that pip or uv use.

pip itself fetches the wheels, so they come wherever pip works.
"""

import ast
import os
import re
import ssl
import subprocess
import sys
import time
import urllib.request
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit

import certifi

from facegraft.perception.uv_settings import uv_settings

DEFAULT_TIMEOUT_S = 15
PAUSES_S = (0.5, 1, 2)
"""Before each new try at a server that says it is busy."""
MAX_FILE_BYTES = 100 << 20
_NETWORK_OPTIONS = {
    *("index-url", "extra-index-url", "no-index", "find-links", "trusted-host"),
    *("proxy", "cert", "client-cert", "timeout", "default-timeout", "retries"),
}
# Only data is taken from a wheel, so one for any platform will do.
_ANY_WHEEL = [
    *("--no-deps", "--only-binary=:all:", "--python-version=3.11"),
    *("--platform=manylinux_2_28_x86_64", "--platform=manylinux2014_x86_64"),
    *("--platform=manylinux2014_aarch64", "--platform=macosx_14_0_arm64", "--platform=win_amd64"),
]


class DownloadError(Exception):
    """A source did not give the file. The message is one line, without passwords."""

    def __init__(self, cause: object) -> None:
        super().__init__(re.sub(r"(?<=://)[^/\s]*@", "", " ".join(str(cause).split())))


def download_wheel(requirement: str, folder: Path) -> Path:
    """Save the newest wheel that meets `requirement` in `folder`. Nothing in it is run."""
    pips, uvs = _pip_settings(), uv_settings()
    causes = []
    for settings in [pips | uvs, pips] if uvs else [pips]:
        variables = {f"PIP_{k.upper().replace('-', '_')}": v for k, v in settings.items()}
        options = ["-vv", "--no-cache-dir", "--dest", str(folder), *_ANY_WHEEL]
        run = _pip("download", *options, requirement, **variables)
        if run.returncode == 0:
            return next(folder.glob("*.whl"))
        causes.append(_cause_in(run.stdout + run.stderr, requirement))
    raise DownloadError(causes[0])


def download_file(url: str, headers: dict[str, str] | None = None) -> bytes:
    """The content at `url`. `headers` are not passed on to where it redirects."""
    settings = _pip_settings()
    request = urllib.request.Request(url)
    for name, value in (headers or {}).items():
        request.add_unredirected_header(name, value)
    host = urlsplit(url).netloc
    timeout = settings.get("timeout", settings.get("default-timeout", DEFAULT_TIMEOUT_S))
    pauses_s = list(PAUSES_S)
    while True:
        try:
            with _opener(settings, host).open(request, timeout=float(timeout)) as response:
                return bytes(response.read(MAX_FILE_BYTES))
        except (OSError, HTTPException, ValueError) as error:
            is_busy = isinstance(error, HTTPError) and (error.code == 429 or error.code >= 500)
            if not (is_busy and pauses_s):
                raise DownloadError(f"{host}: {error}") from error
        time.sleep(pauses_s.pop(0))


def _opener(settings: dict[str, str], host: str) -> urllib.request.OpenerDirector:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    if cert := settings.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE"):
        place = Path(cert).expanduser()
        context.load_verify_locations(*((None, place) if place.is_dir() else (place, None)))
    if "client-cert" in settings:
        context.load_cert_chain(Path(settings["client-cert"]).expanduser())
    if {host, host.partition(":")[0]} & set(settings.get("trusted-host", "").split()):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    proxy = settings.get("proxy")
    return urllib.request.build_opener(
        urllib.request.ProxyHandler({"http": proxy, "https": proxy} if proxy else None),
        urllib.request.HTTPSHandler(context=context),
    )


def _pip_settings() -> dict[str, str]:
    """How pip reaches the network, be it set for installing or for downloading."""
    listed = re.findall(r"^([^.\s]+)\.([\w-]+)=(['\"].*)$", _pip("config", "list").stdout, re.M)
    return {
        name: ast.literal_eval(value)
        for wanted in ("global", "install", "download", ":env:")
        for section, name, value in listed
        if section == wanted and name in _NETWORK_OPTIONS and ast.literal_eval(value)
    }


def _pip(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    # -P keeps a pip.py in the working folder from being run.
    command = [sys.executable, "-P", "-m", "pip", "--no-input", "--disable-pip-version-check"]
    variables |= {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_QUIET": "0", "PYTHONIOENCODING": "utf-8"}
    return subprocess.run(
        [*command, *arguments],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _cause_in(log: str, requirement: str) -> str:
    """pip ends with "No matching distribution" whatever went wrong, so look before that."""
    unreachable = re.findall(r"Could not fetch URL (https?://.*) - skipping", log)
    if unreachable and "(from versions: none)" in log:
        return re.sub(r"connection error: .*Caused by |<[^<>]*>[:,] ", "", unreachable[0])
    if "No matching distribution" in log:
        return f"no package index offers {requirement}"
    errors = re.findall(r"^\s*ERROR: (.*)", log, re.M) or log.strip().splitlines()[-1:]
    return errors[0] if errors else "pip was stopped"
