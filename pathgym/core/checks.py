"""Checks on what users pass in, and the errors that they raise."""

import math
import operator
import re
import reprlib
import sys
from collections.abc import Collection, Iterable
from functools import reduce
from importlib import import_module
from importlib.util import find_spec
from numbers import Real
from types import ModuleType
from typing import Any, TypeGuard


class InputError(ValueError):
    """An argument, action or file that pathgym cannot accept. Nothing was changed."""


class UnknownArgumentError(InputError, TypeError):
    """Also a TypeError in Python's own words, on which TorchRL tries again without the arguments that it adds."""


class MissingExtraError(ImportError):
    """A feature needs packages from one of pathgym's extras."""


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200
_SHORT.maxdict = _SHORT.maxlist = _SHORT.maxtuple = 12


def shown(value: object) -> str:
    """A `repr` that is one short line, however long or deep the value."""
    try:
        return re.sub(r"\n\s*", " ", _SHORT.repr(value))[:400]
    except ValueError:  # Python will not write out thousands of digits
        return "a huge number"


def one_of(what: str, value: object, valid: Collection[str]) -> str:
    if not isinstance(value, str) or value not in valid:
        raise InputError(f"unknown {what} {shown(value)}; valid: {', '.join(valid) or 'none'}")
    return value


def known_arguments(owner: str, given: Iterable[str], valid: Collection[str]) -> None:
    for name in given:
        if name not in valid:
            raise UnknownArgumentError(
                f"{owner} got an unexpected keyword argument {name!r}; valid: {', '.join(valid)}"
            )


def _is_finite(value: object) -> TypeGuard[Real]:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:  # an int past the largest float
        return False


def number(what: str, value: object, low: float = 0.0, high: float = math.inf) -> float:
    if _is_finite(value) and low <= float(value) <= high:
        return float(value)
    raise InputError(f"{what} must be a finite number{_bounds(low, high)}, not {shown(value)}")


def positive(what: str, value: object) -> float:
    if _is_finite(value) and float(value) > 0:
        return float(value)
    raise InputError(f"{what} must be a finite number above 0, not {shown(value)}")


def integer(what: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        whole = None
    if whole is None or isinstance(value, bool) or not low <= whole <= high:
        raise InputError(f"{what} must be an integer{_bounds(low, high)}, not {shown(value)}")
    return whole


def flag(what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{what} must be True or False, not {shown(value)}")
    return value


def _bounds(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low} to {high}"
    return f" of at least {low}" if low > -math.inf else ""


def imported(module: str) -> ModuleType:
    try:
        return import_module(module)
    except (ModuleNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"cannot import {module!r}: {error}") from error


def imported_attribute(what: str, path: str) -> Any:
    """From a "module:attr" path, whose attr may have dots."""
    module, _, attribute = path.partition(":")
    try:
        return reduce(getattr, attribute.split("."), imported(module))
    except AttributeError as error:
        raise InputError(f"cannot find the {what} {path!r}: {error}") from None


def is_at_its_path(value: Any) -> bool:
    """Whether importing its module and its name would give this very object."""
    return getattr(sys.modules.get(value.__module__), value.__qualname__, None) is value


def require_extra(extra: str, *modules: str) -> None:
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({missing[0]} is missing): in a clone, pip install '.[{extra}]'"
        )
