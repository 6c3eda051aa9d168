"""The page of Patient Report, drawn the same on the screen and in a PDF."""
