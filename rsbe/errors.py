"""The exceptions that users are meant to see."""


class RsbeError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""

    exit_code = 2


class JobFailed(RsbeError):
    """Spark or a worker failed, through no mistake in the arguments."""

    exit_code = 1
