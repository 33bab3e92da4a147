from hypothesis import settings

pytest_plugins = [
    "grader_tests.courses",
    "grader_tests.browser",
    "grader_tests.cluster",
    "grader_tests.serving",
    "grader_tests.marking",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
