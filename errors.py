"""Failures that a user can put right. The command line prints them without a traceback."""


class HotlegError(Exception):
    """A failure whose message names the cause and the remedy."""


class InputError(HotlegError, ValueError):
    """A value, file or setting that hotleg cannot work with."""


class ServiceError(HotlegError, RuntimeError):
    """A cluster or server that did not do its part."""
