; LLVM 22 stores <2 x i64> here, so the pointer that is loaded back has no provenance.
; RUN: irlab opt -S -passes=load-store-vectorizer %s | FileCheck %s
; CHECK-NOT: ptrtoint
; CHECK: store <2 x ptr>
define i8 @f(ptr %p, ptr %a) {
  %q = getelementptr inbounds i8, ptr %p, i64 8
  store ptr %a, ptr %p, align 16
  store ptr %a, ptr %q
  %l = load ptr, ptr %p
  %v = load i8, ptr %l
  ret i8 %v
}
