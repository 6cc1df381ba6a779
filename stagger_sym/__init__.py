"""Learn a readable yes/no rule from a drifting stream."""
