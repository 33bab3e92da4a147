"""Every limit on what nbcloze reads, runs and shows. The manual states those that users meet."""

from dataclasses import dataclass

MEGABYTE = 1024 * 1024

# A download from an LMS, and a roster
DOWNLOAD_MB = 20_480
DOWNLOAD_FILES = 200_000
GRADESCOPE_METADATA_MB = 100
NESTED_ZIPS = 3  # zips in zips, inside the download
NESTED_FOLDERS = 10  # folders around the students'
ROSTER_MB = 20

EXCUSAL_REASON = 500  # characters

# A student's folder, and each zip in it once unpacked
SUBMISSION_MB = 1024
SUBMISSION_FILES = 20_000
SUBMISSION_NOTEBOOKS = 50
NESTED_ARCHIVES = 6  # a .tar.gz counts twice
FILE_NAME_BYTES = 255  # a zip can hold names that no disk can

# A notebook file
NOTEBOOK_BYTES = 256 * MEGABYTE
NOTEBOOK_CELLS = 2000
NOTEBOOK_TEXT = 5 * MEGABYTE  # of all cells together
NOTEBOOK_CODE = MEGABYTE  # text may hold pictures, but code has to be analysed
ANALYSED_CELL = 200_000  # characters; longer cells run, but are not analysed

# A running notebook, besides `Limits`
SCRATCH_FILES = 100_000
CELL_FIGURES = 50
CELL_OUTPUTS = 1000
REPLY_BYTES = 64 * MEGABYTE
TEST_CHECKS = 10_000
VALUE_ELEMENTS = 1_000_000
VALUE_DEPTH = 32

# Looking for copies
COPIES_TEXT = 50_000  # characters of one student's own; past it, their longest cells are cut
COPIES_PAIRS = 300  # that are listed
COPIES_MATCHES = 40  # passages that are shown for one pair

# What a page shows. Past these it shows plain or shortened text
PAGE_TEXT = 100_000  # characters; beyond this the middle is left out
PAGE_MARKDOWN = 20_000  # characters, not counting images; a longer cell is shown plain
PAGE_CODE = 20_000
PAGE_CODE_LINE = 1_000
PAGE_FORMULA = 4_000  # characters; a longer formula is shown as text
PAGE_MACROS = 20_000  # characters that macros may expand to in one cell
PAGE_MACRO_NAMES = 500  # in one notebook
PAGE_SAVED_PICTURES = MEGABYTE  # of those that one cell saves; a notebook has five times this
PAGE_IMAGE = 10_000_000  # characters, for one image or for all those in one piece of HTML
PAGE_HTML = 200_000  # characters, not counting images
PAGE_TAGS = 5_000  # start tags, and as many end tags
PAGE_FORMATS = 25  # distinct formatting tags
PAGE_LINK = 2_000  # characters in an <a> tag
PAGE_ATTRIBUTES = 30  # a tag with more is shown as text

# nbcloze serve
FORM_BYTES = MEGABYTE  # of a request that is not an upload
SIGN_IN_DAYS = 30
HUB_TRUST_SECONDS = 60  # before JupyterHub is asked again who someone is
STAFF_NAME = 64  # characters
COMMENT = 20_000  # characters
RUBRIC_ITEMS = 50  # of one question
RUBRIC_ITEM = 1_000  # characters
CLAIM_MINUTES = 5  # after a page was last seen open, its answer may be handed to another


@dataclass(frozen=True)
class Limits:
    """What one run of a notebook may use. A course can set each of these."""

    cell_seconds: float | None = 30
    notebook_seconds: float = 600
    memory_mb: int = 4096
    processes: int = 64
    file_mb: int = 512
    disk_mb: int = 2048
    output_mb: float = 2  # of one cell; its printed text gets a twentieth of this
    notebook_output_mb: float = 20
