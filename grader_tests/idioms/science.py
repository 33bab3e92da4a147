"""Tests of arrays, tables, plots and models."""

from grader_tests.idioms.corpus import Idiom, answer, check, given, slip

NUMPY = [
    Idiom(
        "numpy_testing",
        given("import numpy as np"),
        slip("def centre(a): return a - a.mean(axis=0)", "axis=0", ""),
        check(
            "from numpy.testing import assert_allclose",
            "assert_allclose(centre(np.array([[1, 2], [3, 6]])), [[-1, -2], [1, 2]])",
        ),
    ),
    Idiom(
        "shape_type_and_values",
        answer("ramp = np.linspace(0, 1, 3)", "ramp = np.arange(3) / 3"),
        check("""
            assert ramp.shape == (3,) and ramp.dtype == np.float64
            assert np.allclose(ramp, [0, 0.5, 1]) and (ramp >= 0).all()
        """),
    ),
    Idiom(
        "numpy_seeds",
        slip("def noise(n): return np.random.normal(size=n)", "normal", "uniform"),
        check(
            "np.random.seed(3)\nassert np.array_equal(noise(2), np.random.RandomState(3).randn(2))"
        ),
    ),
    Idiom(
        "library_function_is_forbidden",
        answer("def norm(v): return (v @ v) ** 0.5", "def norm(v): return np.linalg.norm(v)"),
        check("""
            kept_norm, np.linalg.norm = np.linalg.norm, None
            try:
                assert norm(np.array([3, 4])) == 5
            finally:
                np.linalg.norm = kept_norm
        """),
    ),
    Idiom(
        "numpy_value_shown",
        answer("spread = np.std([1, 2])", "spread = np.var([1, 2])"),
        check("assert np.isclose(spread, 0.5)\nspread", points=2),
    ),
    Idiom(
        "large_numpy_value_shown",
        answer("mass = np.sum([40, 2])", "mass = np.prod([40, 2])"),
        check("assert mass == 42\nmass"),
    ),
    Idiom(
        "numpy_tally",
        answer("guesses = np.array([1, 2, 3])", "guesses = np.array([1, 0, 0])"),
        check("(guesses == [1, 2, 3]).sum()", points=3),
        stock=(3, 3),
        deserved=(3, 1),
        why="The tally is a score, though NumPy 2 shows it as np.int64(1).",
    ),
    Idiom(
        "numpy_comparison_with_no_assert",
        answer("unit = np.ones(2)", "unit = np.zeros(2)"),
        check("(unit == 1).all()"),
        stock=(1, 1),
        deserved=(1, 0),
        why="The wrong work ends in np.False_.",
    ),
    Idiom(
        "numpy_warns_in_a_right_answer",
        slip(
            "def safe_log(a): return np.where(a > 0, np.log(a), 0)",
            ", 0)",
            ", 1)",
            master="def safe_log(a): return np.log(np.where(a > 0, a, 1))",
        ),
        check("assert safe_log(np.array([0.0, 1.0])).tolist() == [0, 0]"),
        stock=(0, 0),
        deserved=(1, 0),
        why="NumPy's warning is about a value that the answer discards.",
    ),
]

PANDAS = [
    Idiom(
        "pandas_testing",
        given("import pandas as pd\nsales = pd.read_csv('data/sales.csv')"),
        slip("by_shop = sales.groupby('shop', as_index=False).sum()", "sum", "max"),
        check(hidden="pd.testing.assert_frame_equal(by_shop, pd.read_csv('data/by_shop.csv'))"),
        files={"data/sales.csv": "shop,n\na,1\na,2\nb,5", "data/by_shop.csv": "shop,n\na,3\nb,5"},
    ),
    Idiom(
        "table_shown",
        slip("tall = pd.DataFrame({'cm': [150, 190]}).query('cm > 180')", ">", "<"),
        check("assert list(tall.cm) == [190]\ntall.head()", points=2),
    ),
    Idiom(
        "query_with_a_variable_of_the_test",
        slip("ages = pd.DataFrame({'age': [4, 30]})", "30", "3"),
        check(hidden="adult = 18\nassert len(ages.query('age >= @adult')) == 1"),
    ),
    Idiom(
        "missing_values",
        slip("gaps = pd.Series([1, None], dtype='Int64')", "None", "0"),
        check("assert pd.isna(gaps[1]) and gaps[1] is pd.NA and gaps.isna().sum() == 1"),
    ),
]

PLOTS = [
    Idiom(
        "axes_kept_by_the_answer",
        given("%matplotlib inline\nimport matplotlib.pyplot as plt"),
        slip("fig, ax = plt.subplots()\nax.plot([1, 4])\nax.set_xlabel('Day')", "xlabel", "ylabel"),
        check("assert ax.get_xlabel() == 'Day'", "assert list(ax.lines[0].get_ydata()) == [1, 4]"),
    ),
    Idiom(
        "current_axes_after_a_call",
        slip("def bars(heights): plt.bar(range(len(heights)), heights)", "plt.bar", "plt.plot"),
        check("bars([2, 5])", "assert [p.get_height() for p in plt.gca().patches] == [2, 5]"),
    ),
    Idiom(
        "figures_close_between_cells",
        slip("def trend(): plt.plot([1, 2])", "plt.plot([1, 2])", "pass"),
        given("plt.plot([0, 0]);"),
        check("trend()\nassert len(plt.gca().lines) == 1"),
    ),
    Idiom(
        "ticks_of_a_drawn_figure",
        slip(
            "_, towns = plt.subplots()\ntowns.bar(['Ayr', 'Ely'], [1, 2])\nplt.show()", "Ely", "Rye"
        ),
        check("assert [t.get_text() for t in towns.get_xticklabels()] == ['Ayr', 'Ely']"),
    ),
    Idiom(
        "patched_show",
        slip("def present():\n    plt.title('Rain')\n    plt.show()", "plt.show()", "plt.show"),
        check("""
            from unittest.mock import patch
            with patch.object(plt, "show") as show:
                present()
            assert show.called and plt.gca().get_title() == "Rain"
            plt.close()
        """),
    ),
    Idiom(
        "saved_figure",
        slip("plt.figure(figsize=(2, 1)).savefig('blank.png', dpi=10)", "(2, 1)", "(1, 2)"),
        check("assert plt.imread('blank.png').shape[:2] == (10, 20)"),
    ),
]

MODELS = [
    Idiom(
        "torch_testing",
        given("import torch"),
        slip("def relu(t): return t.clamp(min=0)", "min", "max"),
        check("torch.testing.assert_close(relu(torch.tensor([-1.0, 2])), torch.tensor([0.0, 2]))"),
    ),
    Idiom(
        "seeded_layer_and_gradient",
        slip("def layer(): return torch.nn.Linear(3, 1, bias=False)", "False", "True"),
        check("""
            torch.manual_seed(0)
            net = layer()
            net(torch.ones(3)).backward()
            assert [p.grad.tolist() for p in net.parameters()] == [[[1, 1, 1]]]
        """),
    ),
    Idiom(
        "loss_shown",
        slip("loss = (torch.tensor([0.5, -0.5]) ** 2).mean()", "** 2", "* 2"),
        check("assert loss == 0.25\nloss"),
    ),
]

NOTEBOOKS = {"science": [*NUMPY, *PANDAS, *PLOTS, *MODELS]}
