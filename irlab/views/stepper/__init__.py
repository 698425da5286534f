"""The stepper: a recording as data for its script, as a page, and as a static summary."""
