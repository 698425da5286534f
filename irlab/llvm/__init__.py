"""The real LLVM, for those who have one. No lesson needs it."""
