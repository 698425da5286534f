; RUN: opt -S -passes='instcombine' %s | FileCheck %s

declare void @emit(i32)

define void @f(i32 %s) {
; CHECK-LABEL: define {{.*}}@f(
; CHECK:       entry:
; CHECK-NEXT:    br label [[AGAIN:%.*]]
; CHECK:       again:
; CHECK-NEXT:    [[N:%.*]] = phi i32 [ [[S:%.*]], [[ENTRY:%.*]] ], [ [[N_NEXT:%.*]], [[AGAIN]] ]
; CHECK-NEXT:    [[N_NEXT]] = add nsw i32 [[N]], 3
; CHECK-NEXT:    call void @emit(i32 [[N_NEXT]])
; CHECK-NEXT:    [[MORE:%.*]] = icmp slt i32 [[N]], 87
; CHECK-NEXT:    br i1 [[MORE]], label [[AGAIN]], label [[DONE:%.*]]
; CHECK:       done:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
entry:
  br label %again

again:
  %n = phi i32 [ %s, %entry ], [ %n.next, %again ]
  %n.next = add nsw i32 %n, 3
  call void @emit(i32 %n.next)
  %more = icmp slt i32 %n.next, 90
  br i1 %more, label %again, label %done

done:
  ret void
}
