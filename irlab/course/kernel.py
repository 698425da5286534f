"""Running cells in a kernel of this very Python, where a cell may fail, hang or kill it."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from irlab.errors import IRLabError

_START_SECONDS = 120
_INTERRUPT_SECONDS = 5  # how long a cell has to obey an interrupt


@dataclass
class Execution:
    outputs: list[dict[str, str]] = field(default_factory=list)  # each by MIME type
    error: str = ""
    timed_out: bool = False
    lost_kernel: bool = False  # it died, or it is still busy


class Kernel:
    def __init__(self, manager: KernelManager, client: Any) -> None:
        self._manager, self._client = manager, client

    def run(self, code: str, timeout: float) -> Execution:
        execution = Execution()
        request = self._client.execute(code, allow_stdin=False, stop_on_error=False)
        if self._collect(request, execution, timeout):
            return execution
        if not self._manager.is_alive():
            return Execution(error="the kernel died", lost_kernel=True)
        self._manager.interrupt_kernel()
        obeyed = self._collect(request, execution, _INTERRUPT_SECONDS)
        return Execution(error=f"stopped after {timeout:g} seconds", timed_out=True, lost_kernel=not obeyed)

    def _collect(self, request: str, execution: Execution, timeout: float) -> bool:
        """Gather a request's outputs, and say whether it finished."""
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline and self._manager.is_alive():
            with suppress(Empty):
                message = self._client.get_iopub_msg(timeout=0.2)
                kind, content = message["msg_type"], message["content"]
                if message["parent_header"].get("msg_id") != request:
                    continue
                if kind == "status" and content["execution_state"] == "idle":
                    return True
                if kind == "error":
                    execution.error = f"{content['ename']}: {content['evalue']}"
                elif kind == "stream":
                    _add_printed(execution.outputs, content["text"])
                elif kind in ("display_data", "execute_result"):
                    execution.outputs.append(content["data"])
        return False


def _add_printed(outputs: list[dict[str, str]], text: str) -> None:
    """Printed text arrives in pieces that may end anywhere."""
    if not outputs or "printed" not in outputs[-1]:
        outputs.append({"printed": ""})
    outputs[-1]["printed"] += text


@contextmanager
def started_kernel(folder: Path, setup: str) -> Iterator[Kernel]:
    """A new kernel that works in `folder` and has run the code in `setup`."""
    # With no folders to search, "python3" cannot be the kernel of some other environment, which lacks irlab.
    manager = KernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    manager.start_kernel(cwd=str(folder), extra_arguments=["--HistoryManager.hist_file=:memory:"], **quiet)
    client = manager.client()
    try:
        client.start_channels()
        try:
            client.wait_for_ready(timeout=_START_SECONDS)
        except RuntimeError as error:
            raise IRLabError(f"no kernel starts in {folder}: {error}") from None
        kernel = Kernel(manager, client)
        if failure := kernel.run(setup, _START_SECONDS).error:
            raise IRLabError(f"the kernel cannot load irlab: {failure}")
        yield kernel
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
