"""Pure functions from IR, steps and results to HTML, SVG and figures."""
