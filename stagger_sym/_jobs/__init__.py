"""Whole jobs: a file through a model, with scores and checkpoints, and one model for each key."""
