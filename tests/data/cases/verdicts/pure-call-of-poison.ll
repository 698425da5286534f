; RUN: not irlab prove %s | FileCheck %s

; The poison argument may become 1 or 2, but not both.
; CHECK-NOT: Holds
; CHECK: Unknown
declare i8 @g(i8) memory(none) nounwind willreturn
define i8 @src() {
  %a = call i8 @g(i8 poison)
  %r = sub i8 %a, %a
  ret i8 %r
}
define i8 @tgt() {
  %a = call i8 @g(i8 1)
  %b = call i8 @g(i8 2)
  %r = sub i8 %a, %b
  ret i8 %r
}
