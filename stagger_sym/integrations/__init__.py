"""Either learner as an estimator of another library. Each module needs the extra of its name."""
