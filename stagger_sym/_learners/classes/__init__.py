"""More than two classes: the default learner for each, over one store, and one story."""
