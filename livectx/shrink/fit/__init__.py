"""Fitting a result to a number of tokens and to the question that was asked."""

from livectx.shrink.fit.cut import fit
from livectx.shrink.fit.forms import NOTICE_KEY
from livectx.shrink.fit.outcome import Fitted, Kept
from livectx.shrink.fit.question import Question

__all__ = ["NOTICE_KEY", "Fitted", "Kept", "Question", "fit"]
