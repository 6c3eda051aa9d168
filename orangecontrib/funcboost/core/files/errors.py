"""Plain messages for files that cannot be read."""

import csv
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pandas.errors import ParserError


class FileError(ValueError):
    """A file that cannot be read. The message names the cause."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns what libraries raise on a missing or damaged file into a `FileError`."""
    try:
        yield
    except FileNotFoundError:
        raise FileError(f"{path.name} was not found. Choose the file again.") from None
    except UnicodeError:
        raise FileError(
            f"{path.name} is no text, or has characters that do not fit its encoding. "
            "Choose the encoding, or save the file as CSV in UTF-8."
        ) from None
    except MemoryError:
        raise FileError(f"{path.name} does not fit in this computer's memory.") from None
    except (OSError, EOFError, zlib.error, csv.Error, ParserError) as error:
        cause = getattr(error, "strerror", None) or str(error).split("C error: ")[-1].strip()
        raise FileError(f"{path.name} cannot be read as a table: {cause}.") from None
