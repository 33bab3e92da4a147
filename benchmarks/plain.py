"""An assignment as one is written for stock nbgrader: plain Python, solution blocks, asserts."""

from pathlib import Path

from grader_tests.courses import answer, block, check, hidden, text, write_notebook

_EXERCISES = {
    "median(values)": (
        "ordered = sorted(values)\nmiddle = len(ordered) // 2\n"
        "return (ordered[middle] + ordered[~middle]) / 2",
        "median([3, 1, 2]) == 2",
        "median(range(1000)) == 499.5",
    ),
    "primes(limit)": (
        "return [n for n in range(2, limit) if all(n % d for d in range(2, int(n**0.5) + 1))]",
        "primes(10) == [2, 3, 5, 7]",
        "len(primes(5000)) == 669",
    ),
    "word_counts(text)": (
        "from collections import Counter\nreturn dict(Counter(text.lower().split()))",
        "word_counts('a b A') == {'a': 2, 'b': 1}",
        "word_counts('') == {}",
    ),
    "transpose(rows)": (
        "return [list(column) for column in zip(*rows)]",
        "transpose([[1, 2]]) == [[1], [2]]",
        "transpose([[1, 2], [3, 4]]) == [[1, 3], [2, 4]]",
    ),
    "to_binary(number)": (
        "return format(number, 'b')",
        "to_binary(5) == '101'",
        "all(int(to_binary(n), 2) == n for n in range(1000))",
    ),
}


def write_plain_master(folder: Path) -> None:
    cells = []
    for signature, (solution, visible, secret) in _EXERCISES.items():
        name = signature.partition("(")[0]
        body = block(solution).replace("\n", "\n    ")
        cells += [
            text(f"## {name}\n\nWrite the function `{signature}`."),
            answer(name, f"def {signature}:\n    {body}"),
            check(f"{name}_test", f"assert {visible}\n{hidden(f'assert {secret}')}"),
        ]
    write_notebook(folder / f"{folder.name}.ipynb", cells)
