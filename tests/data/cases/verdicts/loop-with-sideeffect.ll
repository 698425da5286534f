; RUN: not irlab prove --every-trip %s | FileCheck %s

; llvm.sideeffect lets the source spin for ever when %x is 77, despite mustprogress.
; CHECK: only up to a bound
!0 = distinct !{!0,!1}
!1 = !{!"llvm.loop.mustprogress"}
define i8 @src(i8 %x) {
e:
  br label %l
l:
  call void @llvm.sideeffect()
 %c = icmp eq i8 %x, 77
 br i1 %c, label %l, label %z, !llvm.loop !0
z:
  ret i8 0
}
define i8 @tgt(i8 %x) {
e:
  br label %l
l:
  br i1 false, label %l, label %z, !llvm.loop !0
z:
  ret i8 0
}
