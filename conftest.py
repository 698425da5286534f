"""What every test shares: the lessons under nbval, the optional LLVM tools, and IRLAB_NO_SKIPS."""

import cProfile
import os
import shutil
import subprocess

import pytest
from nbval.plugin import IPyNbFile

LLVM_VERSION = 22
TOOL_TIMEOUT_SECONDS = 60


@pytest.fixture(scope="session")
def llvm_tool():
    """`llvm_tool("clang")` is the path of clang-22. Without it the test is skipped."""

    def find(name):
        command = f"{name.removesuffix(f'-{LLVM_VERSION}')}-{LLVM_VERSION}"
        return shutil.which(command) or pytest.skip(f"{command} is not on PATH")

    return find


@pytest.fixture(scope="session")
def opt(llvm_tool):
    """`opt(text, "-S", "-passes=dce")` gives the text to LLVM's opt and returns the finished process."""
    path = llvm_tool("opt")

    def run(text, *flags):
        return subprocess.run(
            [path, *flags],
            input=str(text),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=TOOL_TIMEOUT_SECONDS,
        )

    return run


@pytest.fixture(scope="session")
def calls():
    """`calls(job)` is how many functions the job calls: a measure of work that is the same on any machine."""

    def count(job):
        with cProfile.Profile() as profile:
            job()
        return sum(entry.callcount for entry in profile.getstats())

    return count


def pytest_collectstart(collector):
    if isinstance(collector, IPyNbFile):
        # Pictures may be restyled freely: each result is also stated in text/plain, which is compared.
        collector.skip_compare += ("text/html", "image/svg+xml")
        collector.get_kernel_message = without_captured_output(collector.get_kernel_message)


def without_captured_output(get_message):
    """Hide from nbval what an Output widget captures, since that is never stored in the cell.

    Errors are let through, so a control that raises still fails its cell.
    """
    capturing = {}  # for each Output widget, the request whose output it takes

    def get_uncaptured_message(*args, **kwargs):
        while True:
            message = get_message(*args, **kwargs)
            kind, content = message["msg_type"], message["content"]
            if kind == "comm_msg" and "msg_id" in (state := content["data"].get("state", {})):
                capturing[content["comm_id"]] = state["msg_id"]
            is_output = kind in ("clear_output", "display_data", "stream")
            if not (is_output and message["parent_header"].get("msg_id") in capturing.values()):
                return message

    return get_uncaptured_message


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip((yield))


def forbid_skip(report):
    """CI installs every optional tool, so a skip there means that a test has silently stopped running."""
    if os.environ.get("IRLAB_NO_SKIPS") == "1" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"IRLAB_NO_SKIPS=1 makes this a failure. {report.longrepr[-1]}"
    return report
