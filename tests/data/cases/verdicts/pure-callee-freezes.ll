; RUN: not irlab prove %s | FileCheck %s

; @g touches no memory, but two calls of it may give different values.
; CHECK: Counterexample
define i8 @g(i8 %x) memory(none) nounwind willreturn {
  %s = alloca i8
  %y = freeze i8 %x
  ret i8 %y
}
define i8 @src() {
  %a = call i8 @g(i8 poison)
  %r = sub i8 %a, %a
  ret i8 %r
}
define i8 @tgt() {
  %a = call i8 @g(i8 poison)
  %b = call i8 @g(i8 poison)
  %r = sub i8 %a, %b
  ret i8 %r
}
