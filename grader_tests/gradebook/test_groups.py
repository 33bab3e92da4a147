import pytest

from nbcloze.gradebook.database import Gradebook
from nbcloze.gradebook.groups import read_groups, write_groups


@pytest.fixture
def session(tmp_path):
    with Gradebook(f"sqlite:///{tmp_path}/gradebook.db", "", None).transaction() as session:
        yield session


def test_writing_replaces_the_groups_of_one_assignment(session):
    write_groups(session, "hw1", {"abe": "ann", "bob": "bea"})
    write_groups(session, "hw2", {"abe": "bea"})
    write_groups(session, "hw1", {"bob": "ann"})
    assert read_groups(session, "hw1") == {"bob": "ann"}
    assert read_groups(session, "hw2") == {"abe": "bea"}


def test_a_holder_is_nobodys_member(session):
    with pytest.raises(ValueError, match="ann"):
        write_groups(session, "hw", {"abe": "ann", "ann": "bea"})
