"""Fitted factors, and the predictions and explanations that they give."""
