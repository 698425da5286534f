"""Pictures of a function's blocks: from a diagram, through Graphviz's layout, to SVG."""
