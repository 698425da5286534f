import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

from irlab.course import launch as lab
from irlab.errors import IRLabError


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    lessons = tmp_path / "notebooks"
    for name in (lab.START_PAGE, "01-first.ipynb", "data/f.ll", ".ipynb_checkpoints/old.ipynb"):
        (lessons / name).parent.mkdir(parents=True, exist_ok=True)
        (lessons / name).write_text("original")
    monkeypatch.setattr(lab, "CHECKOUT_LESSONS", lessons)
    monkeypatch.setattr(lab, "PACKAGED_LESSONS", tmp_path / "absent")
    monkeypatch.chdir(tmp_path)
    return lessons


def test_a_checkout_is_served_in_place(checkout):
    assert lab.prepare_lessons(None) == checkout
    assert not lab.DEFAULT_DIRECTORY.exists()


def test_a_wheel_copies_its_lessons_to_the_working_directory(checkout, monkeypatch, tmp_path):
    monkeypatch.setattr(lab, "PACKAGED_LESSONS", checkout.rename(tmp_path / "lessons"))
    served = lab.prepare_lessons(None)
    assert served == tmp_path / "irlab-lessons"
    files = {path.relative_to(served).as_posix() for path in served.rglob("*") if path.is_file()}
    assert files == {lab.RECORD, lab.START_PAGE, "01-first.ipynb", "data/f.ll"}


def test_copying_again_keeps_answers_and_restores_deleted_lessons(checkout, tmp_path):
    mine = lab.prepare_lessons(tmp_path / "my work" / "llvm")
    (mine / "01-first.ipynb").write_text("my answers")
    (mine / lab.START_PAGE).unlink()
    lab.prepare_lessons(mine)
    assert (mine / "01-first.ipynb").read_text() == "my answers"
    assert (mine / lab.START_PAGE).read_text() == "original"


def test_an_upgrade_renews_only_unchanged_copies_and_says_so(checkout, tmp_path, capsys):
    mine = lab.prepare_lessons(tmp_path / "mine")
    (mine / "01-first.ipynb").write_text("my answers")
    for version in ("second", "third"):
        for name in (lab.START_PAGE, "01-first.ipynb"):
            (checkout / name).write_text(version)
        lab.prepare_lessons(mine)
        assert (mine / lab.START_PAGE).read_text() == version
        assert (mine / "01-first.ipynb").read_text() == "my answers"
        told = capsys.readouterr().err
        assert f"updated {lab.START_PAGE}" in told and "kept your changed 01-first.ipynb. To get" in told


@pytest.mark.parametrize("record", ["", "[1]", "null", "{}"])
def test_a_damaged_record_overwrites_nothing(checkout, tmp_path, record):
    mine = lab.prepare_lessons(tmp_path / "mine")
    (mine / "01-first.ipynb").write_text("my answers")
    (mine / lab.RECORD).write_text(record)
    lab.prepare_lessons(mine)
    assert (mine / "01-first.ipynb").read_text() == "my answers"


def test_a_file_in_place_of_the_directory_is_reported(checkout, tmp_path):
    (tmp_path / "taken").write_text("")
    with pytest.raises(IRLabError, match="cannot copy the lessons"):
        lab.prepare_lessons(tmp_path / "taken")


def test_missing_lessons_are_reported(checkout):
    (checkout / lab.START_PAGE).unlink()
    with pytest.raises(IRLabError, match="lessons are missing"):
        lab.prepare_lessons(None)


@pytest.mark.parametrize(("user", "given", "count"), [(0, [], 1), (0, ["--allow-root"], 1), (1000, [], 0)])
def test_only_root_is_given_allow_root(monkeypatch, tmp_path, user, given, count):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    assert lab.jupyter_command(tmp_path, given).count("--allow-root") == count


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_jupyterlab_opens_on_the_start_page_and_wants_its_token(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders} | {"JUPYTER_TOKEN": "word"}
    flags = ["--no-browser", f"--port={port}", "--ServerApp.port_retries=0"]
    command = [sys.executable, "-c", "import sys, irlab.cli; sys.exit(irlab.cli.main())"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(path):
        with opener.open(f"http://127.0.0.1:{port}{path}", timeout=30) as response:
            return response.url

    with subprocess.Popen([*command, "lab", tmp_path / "mine", *flags], env=environment) as server:
        try:
            deadline = time.monotonic() + 60
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            assert f"/lab/tree/{lab.START_PAGE}" in get("/?token=word")
            get(f"/api/contents/{lab.START_PAGE}?token=word")
            with opener.open(f"http://127.0.0.1:{port}/api/contents/02-poison.ipynb?token=word") as lesson:
                cells = json.load(lesson)["content"]["cells"]
            assert all(cell["metadata"]["trusted"] for cell in cells if cell["cell_type"] == "code")
            with pytest.raises(urllib.error.HTTPError, match="403"):
                get(f"/api/contents/{lab.START_PAGE}")
        finally:
            server.terminate()
