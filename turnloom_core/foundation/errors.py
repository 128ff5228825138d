import errno


class UserError(Exception):
    """A refusal whose message names the cause and what to do next.

    Commands print it without a traceback, the API answers 422, pages show it and jobs fail with it.
    """


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
