"""The stepper: a recording as data for its script, and the script itself. `views/display.py` puts them on a page."""
