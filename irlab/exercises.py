"""`irlab.exercises.model` and `irlab.exercises.judges` are public names for two modules of `irlab.course`."""

import sys

from irlab.course import exercise as model
from irlab.course import judges

sys.modules.update({f"{__name__}.model": model, f"{__name__}.judges": judges})
