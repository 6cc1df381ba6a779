"""Whole jobs: a file through its models, to learn or to predict, with checks and checkpoints."""
