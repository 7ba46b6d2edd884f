"""One file from the package indexes that pip is set up to use."""

import configparser
import logging
import os
import re
import ssl
import sys
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import cast

import platformdirs
import unearth
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import Fetcher, PyPIClient

DEFAULT_TIMEOUT_S = 15


class DownloadError(Exception):
    """No source gave the file. The message is one line, without passwords."""


def download_wheel(wheel: str, sha256: str, folder: Path) -> Path:
    """Find a wheel by its file name, for whatever platform it is, and check its hash.

    A remote wheel is saved in `folder`, and a local one is left where it is.
    """
    settings = pip_settings()
    indexes = [] if _is_true(settings.get("no-index", "")) else _index_urls(settings)
    finders = [{"find_links": [place]} for place in settings.get("find-links", "").split()]
    finders += [{"index_urls": [url]} for url in indexes]
    project = wheel.partition("-")[0]
    causes = []
    # unearth tells of an index that refuses it only in its log.
    warnings = BufferingHandler(capacity=1000)
    warnings.setLevel(logging.WARNING)
    logging.getLogger("unearth").addHandler(warnings)
    try:
        for source in finders:
            try:
                with _client(settings, indexes) as client:
                    finder = unearth.PackageFinder(
                        cast(Fetcher, client),
                        index_urls=source.get("index_urls", ()),
                        find_links=source.get("find_links", ()),
                        ignore_compatibility=True,
                    )
                    for package in finder.find_all_packages(project, allow_yanked=True):
                        if package.link.filename == wheel:
                            return finder.download(package.link, folder, {"sha256": [sha256]})
            except unearth.HashMismatchError:
                causes.append("the download is damaged")
            except Exception as error:  # Any fault of one source leaves the next to be tried.
                causes.append(str(error) or type(error).__name__)
    finally:
        logging.getLogger("unearth").removeHandler(warnings)
    causes += [record.getMessage() for record in warnings.buffer]
    cause = causes[0].splitlines()[0] if causes else "none of pip's sources offers it"
    raise DownloadError(re.sub(r"(?<=://)[^/\s]*@", "", cause))


def pip_settings() -> dict[str, str]:
    """pip's options from its files and variables, which are read here since pip may be absent."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_pip_files())
    except (configparser.Error, UnicodeError) as error:
        raise DownloadError("pip's configuration file cannot be parsed") from error
    sections = [name for name in ("global", "install", "download") if name in parser]
    options = [option for name in sections for option in parser.items(name)]
    options += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): value for name, value in options if value}


def _pip_files() -> list[Path]:
    """In pip's order: a later file overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    name, legacy = ("pip.ini", "pip") if os.name == "nt" else ("pip.conf", ".pip")
    places = platformdirs.PlatformDirs("pip", appauthor=False, roaming=True, multipath=True)
    folders = [*places.site_config_dir.split(os.pathsep), "/etc"]
    if not (chosen and Path(chosen).exists()):
        folders += [f"~/{legacy}", "~/.config/pip", places.user_config_dir]
    files = [Path(folder, name).expanduser() for folder in [*folders, sys.prefix]]
    return [*files, Path(chosen)] if chosen else files


def _index_urls(settings: dict[str, str]) -> list[str]:
    main = settings.get("index-url") or unearth.PackageFinder().sources[0]["url"]
    return [main, *settings.get("extra-index-url", "").split()]


def _is_true(value: str) -> bool:
    return value.lower() in {"1", "true", "yes", "on", "y", "t"}


def _client(settings: dict[str, str], indexes: list[str]) -> PyPIClient:
    verify: ssl.SSLContext | bool = True
    if settings.keys() & {"cert", "client-cert"}:
        verify = ssl.create_default_context(cafile=settings.get("cert"))
        if "client-cert" in settings:
            verify.load_cert_chain(settings["client-cert"])
    return PyPIClient(
        trusted_hosts=settings.get("trusted-host", "").split(),
        verify=verify,
        timeout=float(settings.get("timeout", settings.get("default-timeout", DEFAULT_TIMEOUT_S))),
        proxy=settings.get("proxy"),
        follow_redirects=True,
        auth=MultiDomainBasicAuth(prompting=False, index_urls=indexes),
    )
