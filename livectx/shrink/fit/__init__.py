"""Fitting a result to a number of tokens and to the question that was asked.

`cut.fit` is the whole step. `forms` reads the result, and `finder` finds its `tables` of `columns`
(or `passages`, for text). `conditions` and `match` set the `question` against them, and `selection`
puts the records in order of need. `documents` takes as many as have room, `prune` shortens those
that are too large, and `notice` tells the model of it, with `figures` over the whole.
"""

from livectx.shrink.fit.cut import fit
from livectx.shrink.fit.forms import NOTICE_KEY
from livectx.shrink.fit.outcome import Fitted, Kept
from livectx.shrink.fit.question import Question

__all__ = ["NOTICE_KEY", "Fitted", "Kept", "Question", "fit"]
