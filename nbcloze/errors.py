"""Failures that users can act on. Their messages are shown without a traceback."""


class NbclozeError(Exception):
    """Something that the user must put right."""


class MasterError(NbclozeError):
    """A mistake in a master notebook."""


class UnreadableError(NbclozeError):
    """A file that cannot be read as what it should be."""


class ExecutionError(NbclozeError):
    """Kernels cannot be started here. No student is at fault."""
