"""What needs Jupyter: the stepper widget, rich display and magics."""
