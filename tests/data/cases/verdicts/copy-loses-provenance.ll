; A memcpy copies a pointer whole. A copy through integers loses its provenance.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Counterexample: {{.*}} provenance
define void @src(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}
define void @tgt(ptr %p, ptr %q) {
  %v = load <8 x i8>, ptr %q, align 1
  store <8 x i8> %v, ptr %p, align 1
  ret void
}
