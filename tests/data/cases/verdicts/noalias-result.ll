; A noalias result cannot be the live object %p.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Unknown: {{.*}} noalias
declare noalias ptr @malloc(i64)
define i1 @src(ptr nonnull dereferenceable(1) %p) {
  %m = call ptr @malloc(i64 1)
  %c = icmp eq ptr %m, %p
  ret i1 %c
}
define i1 @tgt(ptr nonnull dereferenceable(1) %p) {
  %m = call ptr @malloc(i64 1)
  ret i1 false
}
