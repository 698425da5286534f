"""What each opcode means, as terms for its result and for the ways in which it can go wrong."""
