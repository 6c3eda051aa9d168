"""What the widgets share. No class here has a `name`, so Canvas lists none of them."""
