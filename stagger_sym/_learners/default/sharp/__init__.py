"""The tracker of a sharp rule: the rule, its alarm and its inquiry."""
