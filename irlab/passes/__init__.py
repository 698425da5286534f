"""The passes, one module or folder each."""
