; The source always has undefined behaviour.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Unknown: {{.*}} readonly
define i8 @src(ptr readonly %p) {
  store i8 1, ptr %p
  ret i8 1
}
define i8 @tgt(ptr readonly %p) {
  ret i8 2
}
