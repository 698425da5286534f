import subprocess

import irlab

CLEANS_UP = """
declare void @g()
define void @f() personality ptr @g {
  invoke void @g() to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  %dead = extractvalue { ptr, i32 } %caught, 1
  resume { ptr, i32 } %caught
}"""


def test_the_check_lines_of_a_landingpad_fit_what_opt_prints(tmp_path, opt, llvm_tool):
    text = irlab.optimize(irlab.parse(CLEANS_UP), "dce").save_test(path := tmp_path / "pad.ll")
    output = opt(text, "-S", "-passes=dce").stdout
    done = subprocess.run([llvm_tool("FileCheck"), path], input=output, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
