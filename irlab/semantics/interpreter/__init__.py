"""The interpreter. It compiles each block to a Python function the first time control gets there.

run.py            `irlab.run`, the record of how a run ended, and its steps for the stepper
machine.py        the loop that runs compiled blocks; calls, globals and limits
compiler.py       a block's terms as lines of Python
state.py          values, poison and memory at run time
undef.py          the other values that an undef could have had
python_values.py  arguments, results and external functions, to and from Python
history.py        a run as steps that know what fed them, for a counterexample
"""
