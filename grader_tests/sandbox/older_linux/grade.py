"""Given a course folder and a file, grades the course and writes its scores to the file."""

import os
import sys

from nbcloze.cli.app import main

course, scores = sys.argv[1:]
os.chdir(course)
for command in (["grade"], ["export", "hw", "--format", "csv", "--to", scores]):
    sys.argv[1:] = command
    try:
        main()  # both in one process, since importing takes long in an emulator
    except SystemExit as ending:
        if ending.code:
            raise
