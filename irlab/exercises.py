"""`irlab.exercises.model`, `.judges` and `.assignments` are public names for three modules of `irlab.course`."""

import sys

from irlab.course import assignments, judges
from irlab.course import exercise as model

sys.modules.update({f"{__name__}.model": model, f"{__name__}.judges": judges, f"{__name__}.assignments": assignments})
