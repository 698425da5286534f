"""Writing loses nothing, and a stream that fails is not taken for a verdict."""

import os
import subprocess
import sys

import pytest

from irlab.cli import main
from irlab.course.launch import split_directory
from irlab.files import write_file

PAIR = "define i8 @src() { ret i8 0 } define i8 @tgt() { ret i8 0 }\n"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and ulimit")


def shell(command, folder):
    (folder / "in.ll").write_text(PAIR)
    command = command.replace("irlab", f"'{sys.executable}' -B -m irlab")
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)


def test_a_failed_write_keeps_the_input(tmp_path):
    assert "cannot write in.ll" in shell("ulimit -f 0; irlab opt in.ll -o in.ll", tmp_path).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [PAIR]


@pytest.mark.parametrize("rest", ["in.ll >/dev/full", "in.ll >&-", "absent.ll 2>/dev/full", "absent.ll 2>&-", "- <&-"])
def test_a_broken_stream_is_bad_input(rest, tmp_path):
    done = shell(f"irlab run --function src {rest}", tmp_path)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)


def test_standard_output_by_name(tmp_path):
    assert "@src" in shell("irlab opt in.ll -o /dev/stdout", tmp_path).stdout


def test_a_link_is_followed_and_permissions_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_file(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)


@pytest.mark.parametrize("flags", ["--html ./in.ll", "--html link", "--html out -o ./out"])
def test_a_page_replaces_neither_input_nor_output(flags, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_file("in.ll", PAIR)
    os.symlink("in.ll", "link")
    assert main(["opt", "in.ll", *flags.split()]) == 1
    assert "would overwrite" in capsys.readouterr().err and (tmp_path / "in.ll").read_text() == PAIR


@pytest.mark.parametrize(
    "words", ["DIR --port 8933", "--port 8933 DIR", "--port=8933 DIR", "--no-browser DIR --ip ::1", "-y DIR"]
)
def test_the_lessons_folder_may_stand_anywhere(words):
    assert split_directory(words.split()) == (["DIR"], words.replace("DIR", "").split())
    assert split_directory(["--port", "8933"]) == ([], ["--port", "8933"])
