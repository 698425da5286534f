"""What needs Jupyter: rich display, magics, controls and the playground."""
