"""Log lines that say where something failed, and nothing of whom it concerned."""

import errno
import logging
import traceback
from typing import Any


class RedactingFormatter(logging.Formatter):
    """A path can hold a participant's personal link, and an error's message can quote anyone's text or id."""

    def format(self, record: logging.LogRecord) -> str:
        # A copy, since another handler may have left the whole message in `exc_text`.
        record = logging.makeLogRecord(vars(record) | {"exc_text": None})
        if record.name.startswith(("django.request", "django.security")):
            match = getattr(getattr(record, "request", None), "resolver_match", None)
            record.msg, record.args = "Request failed: /%s", (match.route if match else "?",)
        elif record.exc_info and record.name.startswith(("gunicorn", "celery")):
            record.msg, record.args = "Failed", ()
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        return "\nwhile handling\n".join(map(_type_and_traceback, _chain(ei[1])))


def _chain(error: BaseException | None) -> list[BaseException]:
    errors: list[BaseException] = []
    while error and error not in errors:
        errors.append(error)
        error = error.__cause__ or error.__context__
    return errors


def _type_and_traceback(error: BaseException) -> str:
    kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    reason = f": {errno.errorcode.get(error.errno or 0, '')}" if isinstance(error, OSError) else ""
    return f"{kind}{reason}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
