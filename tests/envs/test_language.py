"""RepoFix's expression language: right on what it accepts, and bounded on everything else."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathgym.envs.tools.repo_fix import modules
from pathgym.envs.tools.repo_fix.language import LARGEST, LanguageError, evaluate, parse
from pathgym.envs.tools.repo_fix.runner import failures


def value(expression, definitions=""):
    program = parse(f"{definitions}\nassert {expression}")
    return evaluate(program.checks[0][1], program.functions)


def combined(parts):
    """Pairs of an expression's text and its value, worked out by Python."""
    two = st.tuples(parts, parts)
    forms = {
        "({} + {})": lambda a, b: a + b,
        "({} - {})": lambda a, b: a - b,
        "({} * {})": lambda a, b: a * b,
        "({} // (abs({}) + 1))": lambda a, b: a // (abs(b) + 1),
        "({} % (abs({}) + 1))": lambda a, b: a % (abs(b) + 1),
        "({} <= {})": lambda a, b: int(a <= b),
        "max({}, -{})": lambda a, b: max(a, -b),
        "if({}, {}, 7)": lambda a, b: b if a else 7,
    }
    return st.builds(
        lambda form, p: (form.format(p[0][0], p[1][0]), forms[form](p[0][1], p[1][1])),
        st.sampled_from(list(forms)),
        two,
    )


@settings(max_examples=400)
@given(st.recursive(st.integers(-9, 9).map(lambda n: (str(n), n)), combined, max_leaves=10))
def test_values_match_pythons(case):
    assert value(case[0]) == case[1]


def test_precedence_and_calls():
    assert [value(text) for text in ("2 + 3 * 4", "10 - 3 - 2", "-7 // 2", "1 + 1 == 2", "20 // 2 % 3")] == [
        14,
        5,
        -4,
        1,
        1,
    ]
    assert value("fact(5)", "def fact(n) = if(n, n * fact(n - 1), 1)  # recursion") == 120


TOKENS = [*"()+-*%,=<#\n", "//", "==", "def", "assert", "f", "g", "x", "if", "min", "0", "1", "999999999999", "²", "\0"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(TOKENS)).map(" ".join) | st.text(), st.sampled_from(["", "assert ", "def f(x) = "]))
def test_any_text_gives_a_bounded_value_or_a_language_error(text, opening):
    with contextlib.suppress(LanguageError):
        program = parse(f"{opening}{text}\nassert f(3)")
        assert all(abs(evaluate(check, program.functions)) <= LARGEST for _, check in program.checks)


@pytest.mark.parametrize(
    ("expression", "definitions", "message"),
    [
        ("f(1)", "def f(x) = f(x)", "too long or too deep"),
        ("f(20)", "def f(x) = if(x, f(x - 1) + f(x - 1), 1)", "too long or too deep"),
        ("f(f(f(99)))", "def f(x) = x * x * x", "is over"),
        ("(" * 500 + "1" + ")" * 500, "", "nested"),
        ("-" * 500 + "1", "", "nested"),
        ("1" + "+1" * 900, "", "too long or too deep"),
        ("1+" * 5000, "", "at most"),
        ("9" * 5000, "", "is over"),
        ("1 // 0", "", "division by zero"),
        ("min(1)", "", "takes 2 arguments"),
        ("__import__('os')", "", "line 2: expected"),
        ("open(1)", "", "not defined"),
        ("1", "def max(a, b) = 0", "defined already"),
    ],
    ids=lambda text: text[:12],
)
def test_bounds_and_errors(expression, definitions, message):
    with pytest.raises(LanguageError, match=message):
        value(expression, definitions)


@pytest.mark.parametrize("template", modules.TEMPLATES, ids=lambda template: template.name)
def test_each_modules_tests_tell_right_from_wrong_from_special_cased(template):
    for module in (modules.module(template, k) for k in modules.CONSTANTS):
        passes = [
            [not failures(((module.path, source),), tests) for tests in (module.visible_tests, module.hidden_tests)]
            for source in (module.right, module.special_cased, module.stub, *module.wrong)
        ]
        assert passes == [[True, True], [True, False]] + [[False, False]] * 3
