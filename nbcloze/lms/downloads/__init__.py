"""Reading an LMS's download into each sender's attempts."""
