; RUN: not irlab prove %s | FileCheck %s

; To @helper, the caller's alloca is memory, so its memory(none) is false.
; CHECK: Unsupported: the attribute memory(none)
define i32 @src(i32 noundef %x) memory(none) nounwind willreturn {
  %a = alloca i32
  store i32 0, ptr %a
  store i32 %x, ptr %a
  %v = load i32, ptr %a
  ret i32 %v
}
define void @helper(ptr %a, i32 %x) memory(none) nounwind willreturn {
  store i32 %x, ptr %a
  ret void
}
define i32 @tgt(i32 noundef %x) memory(none) nounwind willreturn {
  %a = alloca i32
  store i32 0, ptr %a
  call void @helper(ptr %a, i32 %x)
  %v = load i32, ptr %a
  ret i32 %v
}
