"""The errors and warnings that users see."""


class StaggerError(ValueError):
    """Input that cannot be used. The message names the cause in one line."""


class StaggerWarning(UserWarning):
    """Something was set aside or dropped, and learning went on."""
