; llvm/llvm-project#140994. nsz on a compare does not cover the select that it feeds.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Counterexample: the source returns 0.0, but the target returns -0.0
define float @src(float %a, float %b) {
  %same = fcmp nsz oeq float %a, %b
  %r = select i1 %same, float %a, float %b
  ret float %r
}
define float @tgt(float %a, float %b) {
  ret float %b
}
