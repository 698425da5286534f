; With memory(none), dce would delete the target's memset.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Unsupported: the attribute memory(none)
define void @src(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false)
  ret void
}
define void @tgt(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false) memory(none)
  ret void
}
