"""Exact arithmetic on text that a model wrote. The text is parsed, and never run."""

import ast
import operator
import re
from collections.abc import Callable
from decimal import Context
from fractions import Fraction

_MOST_CHARACTERS = 500
_MOST_DEPTH = 50
_MOST_DIGITS = 60
_SHOWN_DIGITS = 12
_ALLOWED = "Use only decimal numbers, + - * / and round brackets."
_FOREIGN = re.compile(r"[^0-9.+\-*/() ]")
_OPERATIONS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class ExpressionError(ValueError):
    """An expression cannot be evaluated. The message is for the model."""


def calculate(expression: str) -> str:
    """Evaluate an expression as a decimal, with the exact fraction if the decimal is rounded."""
    value = _value_of(expression)
    decimal = Context(prec=_SHOWN_DIGITS).divide(value.numerator, value.denominator)
    return f"{decimal:f}" if decimal == value else f"{decimal:f} (exactly {value})"


def _value_of(expression: str) -> Fraction:
    if len(expression) > _MOST_CHARACTERS:
        raise ExpressionError(f"The expression has more than {_MOST_CHARACTERS} characters. Work in steps.")
    text = " ".join(expression.split())
    if foreign := _FOREIGN.search(text):
        raise ExpressionError(f"Found {foreign[0]!a}. {_ALLOWED}")
    try:
        return _evaluated(ast.parse(text, mode="eval").body, text, depth=0)
    except (SyntaxError, RecursionError, MemoryError) as error:  # the parser's own limits raise the last two
        raise ExpressionError(f"This is not one complete expression. {_ALLOWED}") from error
    except ZeroDivisionError as error:
        raise ExpressionError("The expression divides by zero.") from error


def _evaluated(node: ast.expr, text: str, depth: int) -> Fraction:
    if depth > _MOST_DEPTH:
        raise ExpressionError(f"The expression is more than {_MOST_DEPTH} operations deep. Work in steps.")
    match node:
        case ast.Constant(value=int() | float()):
            value = Fraction(text[node.col_offset : node.end_col_offset])  # from its digits: a float is rounded
        case ast.UnaryOp(op=sign, operand=operand):
            value = _evaluated(operand, text, depth + 1) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=operation, right=right) if type(operation) in _OPERATIONS:
            value = _OPERATIONS[type(operation)](_evaluated(left, text, depth + 1), _evaluated(right, text, depth + 1))
        case _:
            raise ExpressionError(f"{_ALLOWED} Write each multiplication out, with one *.")
    if max(abs(value.numerator), value.denominator) >= 10**_MOST_DIGITS:
        raise ExpressionError(f"A number has more than {_MOST_DIGITS} digits. Round it.")
    return value
