declare i32 @personality(...)

declare void @g()

define i32 @atomics(ptr %p, i32 %x) {
  fence syncscope("agent") acquire
  %pair = cmpxchg weak volatile ptr %p, i32 %x, i32 1 acq_rel monotonic, align 4
  %old = extractvalue { i32, i1 } %pair, 0
  %sum = atomicrmw volatile add ptr %p, i32 %old seq_cst, align 4
  %next = va_arg ptr %p, i32
  indirectbr ptr %p, [label %left, label %right]

left:
  ret i32 %sum

right:
  ret i32 %next
}

define void @itanium() personality ptr @personality {
  invoke void @g()
          to label %done unwind label %pad

pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught

done:
  ret void
}

define void @windows() personality ptr @personality {
  invoke void @g()
          to label %done unwind label %dispatch

dispatch:
  %choice = catchswitch within none [label %handler] unwind label %cleanup

handler:
  %catch = catchpad within %choice [ptr null, i32 64]
  catchret from %catch to label %done

cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller

done:
  ret void
}
