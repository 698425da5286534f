; Moving a lane: instcombine
define <4 x i32> @move(<2 x i32> %pair, <4 x i32> %four) {
entry:
  %doubled = add <2 x i32> %pair, %pair
  %lane = extractelement <2 x i32> %doubled, i32 1
  %out = insertelement <4 x i32> %four, i32 %lane, i32 3
  ret <4 x i32> %out
}
