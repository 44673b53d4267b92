"""The one error that users are meant to read."""


class LucretiusError(ValueError):
    """Something the user can mend. The message gives the cause, then the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise LucretiusError(message)
