"""Curve classification and ECG diagnostics for Orange."""

# Import nothing here: the core must load without Orange and Qt.
