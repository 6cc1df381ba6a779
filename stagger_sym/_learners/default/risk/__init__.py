"""The tracker of a risk: the settled odds, the scan and the summary."""
