"""A form beside the definition that it began from: all of a draft that is written to disk."""

from copy import deepcopy
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from livectx.definition import Context
from livectx.drafts.form import Form
from livectx.drafts.merge import merge


class Edits(Struct, frozen=True):
    id: str
    form: Form
    base: dict[str, Any] = {}
    """The fields of the saved definition."""
    revision: str = ""
    """Of the saved definition. Empty for a context that was never saved."""
    pasted: dict[str, str] = {}
    conflicts: list[str] = []
    """The paths that were also changed elsewhere."""

    @property
    def changed(self) -> bool:
        return self.form.fields != self.base

    def onto(self, saved: Context) -> "Edits":
        """The same edits, made to a newer version of the definition."""
        if saved.revision == self.revision:
            return self
        theirs = Form.of(saved)
        fields, conflicts = merge(self.base, self.form.fields, theirs.fields)
        form = replace(self.form, fields=fields)
        form.find_slots()
        conflicts = list(dict.fromkeys([*self.conflicts, *conflicts]))
        pasted = self.pasted | saved.pasted
        edits = Edits(self.id, form, theirs.fields, saved.revision, pasted, conflicts)
        return edits.with_form(form)

    def with_form(self, form: Form) -> "Edits":
        """A conflict ends when the form agrees with what is saved."""
        saved = Form(self.base)
        conflicts = [path for path in self.conflicts if form.get(path) != saved.get(path)]
        return replace(self, form=form, conflicts=conflicts)

    def context(self, *, named: bool = False) -> Context:
        identity = Context("", "", id=self.id, revision=self.revision, pasted=self.pasted)
        return self.form.context(identity, named=named)


def unedited(saved: Context) -> Edits:
    form = Form.of(saved)
    return Edits(saved.id, form, deepcopy(form.fields), saved.revision, saved.pasted)
