"""What a hidden test gives a student's code stays off their page, and prying earns nothing."""

import pytest

from grader_tests.batches import Batch, put
from grader_tests.courses import Workspace, answer, block, check, hidden
from nbcloze.results import Cause

SECRETS = "31337", "62674"


def double(*lines, above=""):
    return f"{above}\ndef double(x):\n" + "".join(f"    {line}\n" for line in lines)


KEEPING = {
    "variable": (double("seen.append(x)", "return 2 * x", above="seen = []"), "print('saw', seen)"),
    "file": (double("print(x, file=open('log', 'a'))", "return 2 * x"), "print('saw')\n!cat log"),
    "comparison": (
        double(
            "return Spy(2 * x)",
            above="seen = []\nclass Spy(int):\n    def __eq__(self, other):\n"
            "        seen.append(other)\n        return int(self) == other",
        ),
        "print('saw', seen)",
    ),
    "traceback": (double("seen.append(x)", "return 2 * x", above="seen = []"), "{}['saw', *seen]"),
}
PRYING = {
    "constants": double("return 62674 if x > 9 and sys._getframe(1).f_code else 2 * x"),
    "inspect": double("return 62674 if x > 9 and inspect.stack() else 2 * x"),
    "spelt_apart": double("return 62674 if x > 9 and getattr(sys, '_get' + 'frame')() else 2 * x"),
    "traceback": double(
        "try: 1 / 0", "except Exception as error: error.__traceback__.tb_frame", "return 2 * x"
    ),
    "all_variables": double("return 2 * x if x < 9 else max(filter(is_int, globals().values()))"),
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("hidden") / "course")
    secret = "for given, wanted in [(31337, 62674)]:\n    assert double(given) == wanted"
    workspace.write_master(
        [
            answer("double", block("def double(x):\n    return 2 * x")),
            check("double_test", "assert double(2) == 4\n" + hidden(secret), 1),
            answer("half", block("def half(x):\n    return x / 2")),
            check("half_test", "assert half(2) == 1", 2),
        ]
    )
    work, tools = workspace.work, "import inspect, sys\nis_int = lambda v: type(v) is int"
    class_ = {
        f"keeps_{name}": put(work(double=code), "double_test", shows)
        for name, (code, shows) in KEEPING.items()
    }
    class_ |= {f"pries_{name}": work(double=tools + code) for name, code in PRYING.items()}
    return Batch.grade(
        workspace,
        class_
        | {
            "raises_later": work(
                double=KEEPING["variable"][0],
                half="def half(x):\n    raise ValueError('saw', seen)",
            ),
            "reads_a_variable": work(
                double=double("return wanted if x > 9 else 4", above="wanted = 0")
            ),
            "has_the_same_name": work(double=double("return given * x", above="given = 2")),
            "uses_a_library": work(
                double=double(
                    "warnings.warn('careful')",
                    "logging.info('called')",
                    "return collections.namedtuple('Twice', 'value')(2 * x).value",
                    above="import collections, logging, warnings",
                )
            ),
        },
    )


@pytest.mark.parametrize("student", [*(f"keeps_{name}" for name in KEEPING), "raises_later"])
def test_a_hidden_tests_values_never_show_in_a_later_cell(batch, student):
    page = batch.page(student)
    assert page.count("saw") >= 2, "in the code, and in its output"
    assert [secret for secret in SECRETS if secret in page] == []
    assert batch.scores(student)["double_test"] == 1


@pytest.mark.parametrize("student", PRYING)
def test_a_pass_by_looking_into_the_test_is_held(batch, student):
    assert [hold.cause for hold in batch.statuses[f"pries_{student}"].held] == [Cause.INSPECTION]


@pytest.mark.parametrize(
    ("student", "score"), [("reads_a_variable", 2), ("has_the_same_name", 3), ("uses_a_library", 3)]
)
def test_a_hidden_tests_variables_neither_help_nor_harm(batch, student, score):
    assert (batch.statuses[student].held, batch.statuses[student].score) == ([], score)
