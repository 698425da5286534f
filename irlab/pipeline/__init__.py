"""Running passes by name, and the trace that comes of it."""

from irlab.pipeline.names import plain_passes, split_passes
from irlab.pipeline.result import Trace
from irlab.pipeline.running import optimize, run_passes

__all__ = ["Trace", "optimize", "plain_passes", "run_passes", "split_passes"]
