"""Steps and traces: plain data on what a pass asked, what it was answered and what it changed."""
