"""What both learners report: concepts, characterizations, changes, explanations and history."""
