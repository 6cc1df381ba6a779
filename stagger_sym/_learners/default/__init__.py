"""The default learner: Python decides, kernels loop."""
