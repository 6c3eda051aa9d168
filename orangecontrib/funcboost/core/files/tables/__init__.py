"""The one way down from a file: bytes to cells, and cells to a block of numbers or a sheet."""
