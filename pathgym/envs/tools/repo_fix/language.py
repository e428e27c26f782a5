"""The repository's language: integer expressions, with a parser and an interpreter of its own.

Nothing that an agent writes reaches Python's compiler or a shell, and size, depth, steps and values are all bounded.
A line is `def name(a, b) = expression`, `assert expression`, a `#` comment, or blank.
"""

import functools
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

MOST_TOKENS = 2000
MOST_DEPTH = 40
MOST_STEPS = 5000
LARGEST = 10**12

# ("number", value), ("name", name) or ("call", function or operator, arguments)
Expression = tuple[Any, ...]

_TOKEN = re.compile(r"[0-9]+|[A-Za-z_][A-Za-z0-9_]*|//|[<>=!]=|\S")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_LEVELS = (("==", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "//", "%"))  # loosest first
_BUILT_IN: dict[str, tuple[int, Callable[..., int]]] = {
    "==": (2, operator.eq),
    "!=": (2, operator.ne),
    "<": (2, operator.lt),
    "<=": (2, operator.le),
    ">": (2, operator.gt),
    ">=": (2, operator.ge),
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (2, operator.mul),
    "//": (2, operator.floordiv),
    "%": (2, operator.mod),
    "min": (2, min),
    "max": (2, max),
    "abs": (1, abs),
}


class LanguageError(Exception):
    """The text does not parse, or the program fails or passes a bound."""


class Function(NamedTuple):
    parameters: tuple[str, ...]
    body: Expression


class Program(NamedTuple):
    functions: Mapping[str, Function]
    checks: tuple[tuple[str, Expression], ...]  # each assert's text and expression


@functools.lru_cache(4096)
def parse(text: str) -> Program:
    lines = [(line, _TOKEN.findall(line)) for line in (line.partition("#")[0].strip() for line in text.splitlines())]
    if sum(len(tokens) for _, tokens in lines) > MOST_TOKENS:
        raise LanguageError(f"a file may have at most {MOST_TOKENS} tokens")
    functions: dict[str, Function] = {}
    checks = []
    for number, (line, tokens) in enumerate(lines, 1):
        if not tokens:
            continue
        parser = _Parser(tokens)
        try:
            if parser.take("assert"):
                checks.append((line.removeprefix("assert").strip(), parser.whole_expression()))
            else:
                name, function = parser.definition()
                if name in functions or name in _BUILT_IN or name == "if":
                    raise LanguageError(f"{name} is defined already")
                functions[name] = function
        except LanguageError as error:
            raise LanguageError(f"line {number}: {error}") from None
    return Program(functions, tuple(checks))


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = [*tokens, ""][::-1]  # the empty token is the line's end

    def take(self, *wanted: str) -> str:
        return self._tokens.pop() if self._tokens[-1] in wanted else ""

    def _unexpected(self, wanted: str) -> LanguageError:
        return LanguageError(f"expected {wanted}, found {self._tokens[-1][:20] or 'the end of the line'}")

    def _expect(self, token: str) -> None:
        if not self.take(token):
            raise self._unexpected(repr(token))

    def _name(self, wanted: str = "a name") -> str:
        if not _NAME.fullmatch(self._tokens[-1]):
            raise self._unexpected(wanted)
        return self._tokens.pop()

    def _listed(self, item: Callable[[], Any]) -> tuple[Any, ...]:
        """What stands between brackets, the first of which has been taken."""
        if self.take(")"):
            return ()
        items = [item()]
        while self.take(","):
            items.append(item())
        self._expect(")")
        return tuple(items)

    def definition(self) -> tuple[str, Function]:
        self._expect("def")
        name = self._name()
        self._expect("(")
        parameters = self._listed(self._name)
        self._expect("=")
        return name, Function(parameters, self.whole_expression())

    def whole_expression(self) -> Expression:
        expression = self._expression(0)
        if self._tokens[-1]:
            raise self._unexpected("an operator")
        return expression

    def _expression(self, depth: int, level: int = 0) -> Expression:
        if level == len(_LEVELS):
            return self._operand(depth + 1)
        left = self._expression(depth, level + 1)
        while sign := self.take(*_LEVELS[level]):
            left = ("call", sign, (left, self._expression(depth, level + 1)))
        return left

    def _operand(self, depth: int) -> Expression:
        if depth > MOST_DEPTH:
            raise LanguageError(f"nested more than {MOST_DEPTH} deep")
        if self.take("-"):
            return ("call", "-", (("number", 0), self._operand(depth + 1)))
        if self.take("("):
            inner = self._expression(depth)
            self._expect(")")
            return inner
        if (digits := self._tokens[-1]).isascii() and digits.isdigit():
            if len(digits) > len(str(LARGEST)) or int(digits) > LARGEST:
                raise LanguageError(f"a number is over {LARGEST}")
            return ("number", int(self._tokens.pop()))
        name = self._name("a number, a name or '('")
        return ("call", name, self._listed(lambda: self._expression(depth))) if self.take("(") else ("name", name)


def evaluate(expression: Expression, functions: Mapping[str, Function]) -> int:
    steps = 0

    def value_of(node: Expression, scope: Mapping[str, int], depth: int) -> int:
        nonlocal steps
        steps += 1
        if steps > MOST_STEPS or depth > 2 * MOST_DEPTH:
            raise LanguageError("the program runs too long or too deep")
        if node[0] == "number":
            return int(node[1])
        if node[0] == "name":
            if node[1] not in scope:
                raise LanguageError(f"{node[1][:40]} is not defined")
            return scope[node[1]]
        _, name, arguments = node
        if name not in functions and name not in _BUILT_IN and name != "if":
            raise LanguageError(f"the function {name[:40]} is not defined")
        count = len(functions[name].parameters) if name in functions else 3 if name == "if" else _BUILT_IN[name][0]
        if len(arguments) != count:
            raise LanguageError(f"{name[:40]} takes {count} arguments, not {len(arguments)}")
        if name == "if":
            return value_of(arguments[1 if value_of(arguments[0], scope, depth + 1) else 2], scope, depth + 1)
        values = [value_of(argument, scope, depth + 1) for argument in arguments]
        if name in functions:
            return value_of(functions[name].body, dict(zip(functions[name].parameters, values, strict=True)), depth + 1)
        if name in ("//", "%") and values[1] == 0:
            raise LanguageError("division by zero")
        result = int(_BUILT_IN[name][1](*values))
        if abs(result) > LARGEST:
            raise LanguageError(f"a value is over {LARGEST}")
        return result

    return value_of(expression, {}, 0)
