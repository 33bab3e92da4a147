"""What each command does, one to a file, with no front end."""
