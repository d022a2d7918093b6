"""The errors that fourfold raises."""

__all__ = ["InputError", "NoThresholdError"]


class InputError(ValueError):
    """The data or the arguments cannot be used. The message gives the cause, place and remedy.

    >>> import fourfold as ff
    >>> ff.evaluate([1, 0, 1], [1, 0])
    Traceback (most recent call last):
    fourfold.errors.InputError: The lengths differ: y_true has 3 rows and y_pred has 2. ...
    """


class NoThresholdError(ValueError):
    """No threshold meets the limits. The message gives the best that can be had.

    >>> import fourfold as ff
    >>> ev = ff.evaluate([0, 1], y_score=[2, 1])
    >>> ev.choose_threshold(maximize="recall", at_least={"precision": 0.9})
    Traceback (most recent call last):
    fourfold.errors.NoThresholdError: No threshold has precision >= 0.9. The best precision is ...
    """


class _NotForThisResultError(InputError, AttributeError):
    """A member that only another kind of result has, so that `hasattr` says no."""
