; RUN: irlab opt -S -passes=simplifycfg %s | FileCheck %s

; No convergent operation may come before a convergence.loop in its block.
; CHECK: %t = call
; CHECK-NEXT: br label %l
declare void @cv() convergent
define void @f(i1 %c) convergent {
e:
  %t = call token @llvm.experimental.convergence.entry()
  br label %l
l:
  %u = call token @llvm.experimental.convergence.loop() ["convergencectrl"(token %t)]
  call void @cv() ["convergencectrl"(token %u)]
  br i1 false, label %l, label %x
x:
  ret void
}
