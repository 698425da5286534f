; llvm/llvm-project#98927. With %u undef the source gives 0 or 5, but the target may give 1 or 4.
; RUN: irlab prove %s | FileCheck %s
; CHECK: Holds: the target refines the source if no input is undef.
; CHECK-NEXT: Warning: the target reads %u more often
define i8 @src(i8 %u) {
  %v = and i8 %u, 4
  %five = mul nuw i8 %v, 5
  %r = lshr i8 %five, 2
  ret i8 %r
}
define i8 @tgt(i8 %u) {
  %v = and i8 %u, 4
  %quarter = lshr i8 %v, 2
  %r = add i8 %v, %quarter
  ret i8 %r
}
