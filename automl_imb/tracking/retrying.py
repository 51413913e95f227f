"""Tries a request again when the server says that it is busy, for a bounded time."""

import re
import time
from collections.abc import Callable

from mlflow.exceptions import MlflowException

BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
PAUSES = (0.25, 0.5, 1, 2, 3)
# For all the requests of a run together.
TOTAL_PAUSE_SECONDS = 15.0


class Retrier:
    """MLflow's own retries have no bound in all, and leave out a write that was answered with 503."""

    def __init__(self) -> None:
        self._seconds_left = TOTAL_PAUSE_SECONDS

    def __call__[Result](
        self, request: Callable[[], Result], find_result: Callable[[], Result | None] | None = None
    ) -> Result:
        """``find_result`` looks for what the request creates, since a server may fail after it has done the work."""
        for pause in PAUSES:
            try:
                return request()
            except Exception as error:
                if _status(error) not in BUSY_STATUSES or pause > self._seconds_left:
                    raise
            self._seconds_left -= pause
            time.sleep(pause)
            if find_result and (result := self(find_result)) is not None:
                return result
        self._seconds_left = 0  # A server that stays busy gets no second round.
        return request()


def _status(error: Exception) -> int | None:
    """The status of the server's answer, or nothing if there was no answer."""
    if (response := getattr(error, "response", None)) is not None:
        return getattr(response, "status_code", None)
    if stated := re.search(r"too many (\d+) error responses|failed with error code (\d+)", str(error)):
        return int(stated[1] or stated[2])
    return error.get_http_status_code() if isinstance(error, MlflowException) and hasattr(error, "json") else None
