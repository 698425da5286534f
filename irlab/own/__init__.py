"""A learner's own rules and passes."""
