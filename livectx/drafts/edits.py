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
    pasted_in_file: dict[str, str] = {}
    """The keys that the saved file holds as text, by the name that stands for each."""
    pasted: dict[str, str] = {}
    """The same, of keys that came with an import or were typed into the draft."""
    conflicts: list[str] = []
    """The paths that were also changed elsewhere."""

    @property
    def changed(self) -> bool:
        return self.form.fields != self.base

    def onto(self, saved: Context) -> "Edits":
        """The same edits, made to a newer version of the definition."""
        if saved.revision == self.revision:
            return self
        fields, conflicts = merge(self.base, self.form.fields, Form.of(saved).fields)
        form = replace(self.form, fields=fields)
        form.find_slots()
        conflicts = list(dict.fromkeys([*self.conflicts, *conflicts]))
        edits = replace(unedited(saved), pasted=self.pasted, conflicts=conflicts)
        return edits.with_form(form)

    def with_form(self, form: Form) -> "Edits":
        """A conflict ends when the form agrees with what is saved."""
        saved = Form(self.base)
        conflicts = [path for path in self.conflicts if form.get(path) != saved.get(path)]
        return replace(self, form=form, conflicts=conflicts)

    def with_context(self, context: Context) -> "Edits":
        """With every key taken from `context`, and the keys that were pasted into it."""
        form = replace(Form.of(context), set_aside=self.form.set_aside)
        pasted = dict(context.pasted.items() - self.pasted_in_file.items())
        return replace(self.with_form(form), pasted=pasted)

    def discarded(self) -> "Edits":
        form = Form(deepcopy(self.base))
        form.find_slots()
        return replace(self.with_form(form), pasted={})

    def context(self, *, named: bool = False) -> Context:
        pasted = self.pasted_in_file | self.pasted
        identity = Context("", "", id=self.id, revision=self.revision, pasted=pasted)
        return self.form.context(identity, named=named)


def unedited(saved: Context) -> Edits:
    form = Form.of(saved)
    return Edits(saved.id, form, deepcopy(form.fields), saved.revision, saved.pasted)
