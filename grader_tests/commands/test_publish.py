from nbgrader.utils import notebook_hash

from nbcloze.commands.publish import publish


def test_only_present_pages_of_work_from_the_exchange_are_released(small, tmp_path):
    (exchange := tmp_path / "exchange").mkdir()
    small.configure(f"c.CourseDirectory.course_id = 'ml101'\nc.Exchange.root = {str(exchange)!r}")
    for student in ("ada", "changed", "by-lms"):
        small.submit(student, small.work())
    for student in ("ada", "changed"):
        small.submit(student, "2027-03-04 17:00:00.0 UTC", file="timestamp.txt")
        small.submit(student, f"secret of {student}", file="submission_secret.txt")
    small.grade()
    small.submit("changed", small.work(solved=False))
    small.mark("ada", "why", 4, "Nearly all of it.")

    published = publish(small.assignment())
    assert (published.released, published.elsewhere) == (1, 1)
    assert [line.partition(":")[0] for line in published.unfinished] == ["changed"]
    (page,) = (exchange / "ml101" / "feedback").iterdir()
    assert page.stem == notebook_hash(secret="secret of ada", notebook_id="hw")
    assert "Nearly all of it." in page.read_text()
