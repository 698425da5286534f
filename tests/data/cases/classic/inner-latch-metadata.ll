; RUN: irlab opt -S -passes=simplifycfg %s | FileCheck %s

; Without %l, the inner loop's mustprogress would be on the endless outer loop too.
; CHECK: br i1 %c, label %i, label %l
define void @f(i32 %n) {
e:
  br label %o
o:
  %z = add i32 %n, 1
  br label %i
i:
  %k = phi i32 [0,%o],[%k1,%i]
  %k1 = add i32 %k, 1
  %c = icmp ult i32 %k1, %z
  br i1 %c, label %i, label %l, !llvm.loop !0
l:
  br label %o
}
!0 = distinct !{!0,!1}
!1 = !{!"llvm.loop.mustprogress"}
