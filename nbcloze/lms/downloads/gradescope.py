"""Who handed in each submission of a Gradescope export, and when."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO, Any

import dateutil.parser
import yaml

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE
from nbcloze.lms.downloads.labels import Label
from nbcloze.lms.people import Person

METADATA = "submission_metadata.yml"
SUBMISSION = re.compile(r"submission_\d+")

# It gives all values as text, which keeps a number's leading zeros, and passes over Ruby's tags.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_metadata(file: IO[bytes]) -> dict[str, Label]:
    """By folder, a label with no file yet. A submission with no submitter has none."""
    content = file.read(limits.GRADESCOPE_METADATA_MB * MEGABYTE + 1)
    if len(content) > limits.GRADESCOPE_METADATA_MB * MEGABYTE:
        raise UnreadableError(
            f"its {METADATA} is past the limit of {limits.GRADESCOPE_METADATA_MB} MB"
        )
    try:
        submissions = yaml.load(content, _LOADER) or {}
        labels = {folder: _label(folder, facts) for folder, facts in submissions.items()}
    except (yaml.YAMLError, AttributeError, TypeError):
        raise UnreadableError(f"its {METADATA} is not as Gradescope writes it") from None
    return {folder: label for folder, label in labels.items() if label}


def _label(folder: str, facts: Any) -> Label | None:
    people = [person for person in map(_person, facts.get(":submitters") or ()) if str(person)]
    if not people:
        return None
    time = _time(facts.get(":created_at", ""))
    return Label(people[0], "", time, submission=folder, partners=tuple(people[1:]))


def _person(submitter: Any) -> Person:
    name, number, email = (submitter.get(key, "").strip() for key in (":name", ":sid", ":email"))
    return Person(name, number=number, email=email)


def _time(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        time: datetime = dateutil.parser.parse(text)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)  # YAML's default zone
    return None
