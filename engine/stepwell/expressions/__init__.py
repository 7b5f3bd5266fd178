"""The expression language: text is parsed, resolved into terms, and compiled to functions."""

from stepwell.expressions.code import Action, Block, Expression
from stepwell.expressions.scope import Define, Scope
from stepwell.expressions.statements import Compiler
from stepwell.expressions.terms import Term

__all__ = ["Action", "Block", "Compiler", "Define", "Expression", "Scope", "Term"]
