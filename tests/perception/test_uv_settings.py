import os

import pytest

from facegraft.perception.uv_settings import uv_settings


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("UV_") or name == "SSL_CERT_FILE":
            monkeypatch.delenv(name)
    for name in "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "APPDATA":
        monkeypatch.setenv(name, str(tmp_path / name))
    (tmp_path / "project" / "photos").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project" / "photos")


def test_a_projects_index_comes_before_the_users_and_a_variable_before_both(tmp_path, monkeypatch):
    user = tmp_path / ("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME") / "uv" / "uv.toml"
    user.parent.mkdir(parents=True)
    user.write_text('allow-insecure-host = ["https://a.test"]\n[pip]\nindex-url = "https://a.test"')
    assert uv_settings() == {"index-url": "https://a.test", "trusted-host": "a.test"}
    (tmp_path / "project" / "pyproject.toml").write_text(
        '[[tool.uv.index]]\nurl = "https://b.test/?k=v"\ndefault = true\n'
        '[[tool.uv.index]]\nurl = "https://c.test"'
    )
    assert uv_settings()["index-url"] == "https://b.test/?k=v"
    assert uv_settings()["extra-index-url"] == "https://c.test"
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://d.test")
    assert uv_settings()["index-url"] == "https://d.test"


def test_a_named_index_gets_its_login(monkeypatch):
    monkeypatch.setenv("UV_INDEX", "our-own=https://a.test https://b.test")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", "p@ss")
    assert uv_settings() == {"extra-index-url": "https://me:p%40ss@a.test https://b.test"}


def test_a_broken_file_is_passed_over(tmp_path):
    (tmp_path / "uv.toml").write_text("[[index")
    assert uv_settings() == {}
