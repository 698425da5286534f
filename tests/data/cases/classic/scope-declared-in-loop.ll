; RUN: irlab opt -S -passes=licm %s | FileCheck %s

; The scope starts anew in each iteration, so the store of an earlier one may alias the load.
; CHECK: ld:
; CHECK-NEXT: load i32
define i32 @f(ptr dereferenceable(4) align 4 %p, ptr %q) {
e:
  br label %l
l:
  %i = phi i32 [0,%e],[1,%st]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %c = icmp eq i32 %i, 0
  br i1 %c, label %st, label %ld
ld:
  %v = load i32, ptr %p, align 4, !alias.scope !0
  br i1 true, label %x, label %st
st:
  store i32 7, ptr %q, align 4, !noalias !0
  br label %l
x:
  ret i32 %v
}
declare void @llvm.experimental.noalias.scope.decl(metadata) nounwind willreturn memory(inaccessiblemem: readwrite)
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
