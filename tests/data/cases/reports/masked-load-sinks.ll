; RUN: irlab opt -S -passes=instcombine %s | FileCheck %s
; Fault: Folding a select into a masked load moves the load below a store. Reported as llvm/llvm-project#215453.
; Right result: With %on all true, @src returns what the cell held before the store.
; opt-22: WRONG; after its instcombine @src returns <7, 7>.
; irlab differs on purpose: it has no such fold.

; CHECK: %was = call
; CHECK-NEXT: store

declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, <2 x i1>, <2 x i8>)
define <2 x i8> @src(ptr %cell, <2 x i1> %on, <2 x i8> %else) {
  %was = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 1 %cell, <2 x i1> %on, <2 x i8> zeroinitializer)
  store <2 x i8> <i8 7, i8 7>, ptr %cell, align 1
  %r = select <2 x i1> %on, <2 x i8> %was, <2 x i8> %else
  ret <2 x i8> %r
}
