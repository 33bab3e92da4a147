"""This course's settings, for nbcloze and nbgrader alike."""

import nbcloze

c = get_config()  # noqa: F821
nbcloze.configure(c)  # nbgrader's own commands now give the same blanks, scores and pages

# Deadlines, and what lateness costs
# c.Deadlines.timezone = "Europe/Paris"
# c.Deadlines.due = {"penguins": "2027-03-04 23:59"}
# c.Deadlines.grace_minutes = 15
# c.Deadlines.percent_per_day = 10
# c.Deadlines.max_percent = 50
# c.Deadlines.cutoff_days = 7

# What student code may use
# c.Execute.timeout = 30  # seconds for a cell
# c.Sandbox.memory_mb = 4096
# c.Sandbox.readable = ["/srv/datasets"]
# c.Sandbox.network = False

# For nbgrader's exchange
# c.CourseDirectory.course_id = "ml101"
# c.Exchange.root = "/srv/nbgrader/exchange"
