"""STAGGER as Schlimmer and Granger published it in 1986. Start at `PaperLearner.learn_one`."""
