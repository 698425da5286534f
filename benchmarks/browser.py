"""A pass and a proof in the live site's kernel, against this Python. Needs Chromium, npm and the extra called live.

uv run --extra live python benchmarks/browser.py
"""

import gzip
import os
import sys
import tempfile
from pathlib import Path

from scaling import diamonds

from irlab.course.live import build_live

sys.path.append(str(Path(__file__).parents[1] / "tools"))

from jupyterlab_driver import chromium
from live_driver import open_lesson, run_afresh, run_code, static_host

ROUNDS = 9
PAIR = """
define i8 @src(i8 %x, i8 %y) {
  %quotient = udiv i8 %x, %y
  %multiple = mul i8 %quotient, %y
  %r = sub i8 %x, %multiple
  ret i8 %r
}
define i8 @tgt(i8 %x, i8 %y) {
  %r = urem i8 %x, %y
  ret i8 %r
}"""
SETUP = f"import irlab, timeit\nlarge, pair = irlab.parse({diamonds(60)!r}), irlab.parse({PAIR!r})"
JOBS = {
    "mem2reg and instcombine on 60 blocks": "irlab.optimize(large, 'mem2reg,instcombine')",
    "proving x - x / y * y == x % y on i8": "assert irlab.prove(pair['src'], pair['tgt'], timeout=120)",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as root, static_host(Path(root)) as host, chromium() as browser:
        build_live(None, Path(root, "live"), print)
        page = open_lesson(browser.new_context(), f"{host.url}live/", "00-start.ipynb")
        run_afresh(page)
        size = sum(len(gzip.compress(file.read_bytes(), 6)) for file in set(host.sent) if file.is_file())
        print(f"The first stepper needs {size / 1e6:.1f} MB, gzipped.")
        run_code(page, SETUP)
        exec(SETUP, native := {})
        for title, job in JOBS.items():
            # A browser has no CPU clock. The two take turns, so that a busy machine slows them alike.
            timed = f"timeit.timeit({job!r}, globals=globals(), number=1)"
            rounds = [(float(run_code(page, f"print({timed})")), eval(timed, native)) for _ in range(ROUNDS)]
            there, here = map(min, zip(*rounds, strict=True))
            print(f"{title}: {there:.3f} s in the browser, {here:.3f} s native, ratio {there / here:.1f}")
        print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
