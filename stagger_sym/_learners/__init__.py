"""The two learners, and what they share."""
