"""The public classes: a thin face over the learners."""
