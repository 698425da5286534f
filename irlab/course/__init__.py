"""The course: opening, publishing and grading the lessons, and judging their exercises."""
