"""Evidence for a change and the verdict on it, as pure functions of rows."""
