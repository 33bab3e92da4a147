"""The command line as the server runs it: `python -m nbcloze.cli.task grade penguins`."""

import signal

from nbcloze.cli.app import main
from nbcloze.commands.task_log import LogLine

if __name__ == "__main__":
    # A server that a shell started in the background passes on that it ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        main()
    except SystemExit as end:
        LogLine(exit_code=int(end.code or 0)).write()
        raise
