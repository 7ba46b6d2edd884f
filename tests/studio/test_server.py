import re
import signal
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from facegraft.cli import invoke
from facegraft.studio.server import listen
from tests.studio.driving import MAX_UPLOAD_MB, running_studio

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def ask(studio, path="/", headers=None, body=None):
    """The status and text of the studio's answer. With a `body` it is a POST."""
    with closing(HTTPConnection("127.0.0.1", studio.port)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


def new_tab(studio):
    return re.search(r"/files/\w+", ask(studio)[1])[0]


def test_it_listens_on_loopback_only():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_port_that_is_taken_is_told_in_one_line(studio, capsys):
    assert invoke(["studio", "--no-browser", "--port", str(studio.port)]) == 1
    assert capsys.readouterr().err.splitlines() == [
        f"facegraft: port {studio.port} is taken or not allowed; choose another --port"
    ]


@pytest.mark.parametrize(("path", "headers", "granted"), [("/", {}, 200), (SOCKET, UPGRADE, 101)])
def test_only_its_own_host_and_origin_are_served(studio, path, headers, granted):
    def status(**others):
        return ask(studio, path, headers | others)[0]

    own = f"localhost:{studio.port}"
    assert status(Host=own, Origin=f"http://{own}") == granted
    assert status(Host="other.invalid", Origin="http://other.invalid") == 400
    for origin in "http://other.invalid", "null", f"http://127.0.0.1:{studio.port + 1}":
        assert status(Origin=origin) == 403


def test_another_page_cannot_upload(studio):
    address, before = f"{new_tab(studio)}?name=a.jpg", studio.stored()
    assert ask(studio, address, {"Origin": "http://other.invalid"}, b"x")[0] == 403
    assert studio.stored() <= before


def test_a_file_is_served_to_its_own_tab_alone(studio):
    own, other = new_tab(studio), new_tab(studio)
    key = ask(studio, f"{own}?name=../../up.jpg", body=b"mine")[1].strip('"')
    assert ask(studio, f"{own}/{key}") == (200, "mine")
    assert ask(studio, f"{other}/{key}")[0] == 404
    assert [path.parent.name for path in studio.stored() if path.name == "up.jpg"] == [key]


def test_the_server_enforces_the_limit_whether_or_not_a_size_is_declared(studio):
    address, limit = f"{new_tab(studio)}?name=big.mp4", MAX_UPLOAD_MB * 10**6
    before = studio.stored()
    assert ask(studio, address, {"Content-Length": str(limit + 1)}, b"")[0] == 413
    assert ask(studio, address, body=iter([bytes(limit), b"x"]))[0] == 413
    assert studio.stored() <= before


def test_closing_it_removes_its_uploads_and_starting_it_those_of_a_killed_one(tmp_path):
    killed = tmp_path / "temporary/facegraft-studio-killed"
    killed.mkdir(parents=True)
    for name in "lock", "left.mp4":
        (killed / name).touch()
    with running_studio(tmp_path) as studio:
        assert ask(studio, f"{new_tab(studio)}?name=clip.mp4", body=b"x")[0] == 200
        assert [path.name for path in studio.stored()] == ["clip.mp4"]
        studio.process.send_signal(signal.SIGHUP)
        studio.process.wait()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["messages.txt", "temporary"]
    assert "Traceback" not in studio.messages


def test_a_run_opens_only_at_the_address_that_was_printed(photos, tmp_path):
    given, output = photos["wall"].copy(tmp_path / "private.png"), tmp_path / "out.png"
    assert invoke(["anonymize", str(given), "-o", str(output)]) == 0
    with running_studio(tmp_path, "--review", given, output) as studio:
        assert "private.png" in ask(studio, f"/?{urlsplit(studio.address).query}")[1]
        for path in "/", "/?run=other":
            assert "private.png" not in ask(studio, path)[1]
