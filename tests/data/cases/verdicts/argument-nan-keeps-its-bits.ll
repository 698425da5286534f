; No arithmetic made this NaN, so the target may not flip its sign.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Counterexample: the source returns nan
define float @src(float %x) {
  %dead = fadd float %x, %x
  ret float %x
}
define float @tgt(float %x) {
  %n = fcmp uno float %x, 0.0
  %m = fneg float %x
  %r = select i1 %n, float %m, float %x
  ret float %r
}
