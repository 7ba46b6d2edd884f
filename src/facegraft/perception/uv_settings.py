"""The package indexes that uv is set up to use, said in pip's words."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote


def uv_settings() -> dict[str, str]:
    """pip's options for uv's indexes. It is empty if uv has none of its own.

    The files are hashed, so it does not matter which index gives them, and all are offered.
    """
    defaults = _words("UV_DEFAULT_INDEX") + _words("UV_INDEX_URL")
    others = _words("UV_INDEX") + _words("UV_EXTRA_INDEX_URL")
    links = os.environ.get("UV_FIND_LINKS", "").replace(",", " ").split()
    hosts = _words("UV_INSECURE_HOST")
    for table in _tables():
        for index in table.get("index", []):
            kind = links if index.get("format") == "flat" else others
            (defaults if index.get("default") else kind).append(
                f"{index.get('name', '')}={index['url']}"
            )
        defaults += [table["index-url"]] if "index-url" in table else []
        others += table.get("extra-index-url", [])
        links += table.get("find-links", [])
        hosts += table.get("allow-insecure-host", [])
    if not (defaults or others or links):
        return {}
    options = {
        "index-url": " ".join(map(_with_password, defaults[:1])),
        "extra-index-url": " ".join(map(_with_password, others)),
        "find-links": " ".join(map(_with_password, links)),
        "trusted-host": " ".join(host.rpartition("://")[2].rstrip("/") for host in hosts),
        "cert": os.environ.get("SSL_CERT_FILE", ""),
    }
    return {name: value for name, value in options.items() if value}


def _words(variable: str) -> list[str]:
    return os.environ.get(variable, "").split()


def _with_password(index: str) -> str:
    """The address in `URL` or `NAME=URL`, with the login that uv's variables give for that name."""
    name, url = re.findall(r"^(?:([\w.-]*)=)?(.*)", index)[0]
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", name).upper()
    login = [quote(os.environ.get(f"{prefix}_{key}", ""), "") for key in ("USERNAME", "PASSWORD")]
    return str(url.replace("://", f"://{':'.join(login)}@", 1) if any(login) else url)


def _tables() -> list[dict[str, Any]]:
    """Of the nearest project, the user and the system, in that order, each with its `pip` table."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        tables = [_read(Path(chosen))]
    else:
        here = Path.cwd()
        files = (
            up / name for up in (here, *here.parents) for name in ("uv.toml", "pyproject.toml")
        )
        if os.name == "nt":
            folders = [os.environ.get(name, "") for name in ("APPDATA", "PROGRAMDATA")]
        else:
            folders = [os.environ.get("XDG_CONFIG_HOME") or "~/.config"]
            folders += [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
        tables = [next(filter(None, map(_read, files)), {})]
        tables += [_read(Path(folder, "uv", "uv.toml").expanduser()) for folder in folders]
    return [each for table in tables for each in (table.get("pip", {}), table)]


def _read(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        table = tomllib.loads(file.read_text("utf-8"))
        return table.get("tool", {}).get("uv", {}) if file.name == "pyproject.toml" else table
    return {}
