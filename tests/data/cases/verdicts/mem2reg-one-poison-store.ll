; llvm/llvm-project#97702. With %set false the load is undef, which may not become poison.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Counterexample: the source returns undef {{.*}} the target returns poison
; RUN: irlab opt -S -passes=mem2reg %s | FileCheck %s --check-prefix=PASS
; PASS-LABEL: @src(
; PASS: phi i16 {{.*}}undef
; PASS-LABEL: @literal(
; PASS: ret i16 undef
define i16 @src(i1 %set, i16 %v) {
entry:
  %slot = alloca i16
  br i1 %set, label %write, label %read
write:
  store i16 %v, ptr %slot
  br label %read
read:
  %r = load i16, ptr %slot
  ret i16 %r
}
define i16 @tgt(i1 %set, i16 %v) {
  ret i16 %v
}
define i16 @literal(i1 %set) {
entry:
  %slot = alloca i16
  br i1 %set, label %write, label %read
write:
  store i16 poison, ptr %slot
  br label %read
read:
  %r = load i16, ptr %slot
  ret i16 %r
}
