"""One turn: a question answered by a model that is given live contexts."""

from livectx.engine.overhead import Overhead, instructions

__all__ = ["Overhead", "instructions"]
