"""The stepper: a recording as data for its script, the script itself, and a page that holds both."""
