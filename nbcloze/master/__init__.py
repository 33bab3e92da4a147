"""An instructor's notebook: its cells' roles, delimiters and blanks, and its release."""
