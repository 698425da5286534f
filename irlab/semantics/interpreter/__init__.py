"""The interpreter. It compiles each block's meaning to a Python function the first time control gets there."""
