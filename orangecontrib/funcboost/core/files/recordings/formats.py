from .wfdb_records import BEAT_TYPES  # noqa: F401
