"""Unsaved work on a context, kept in the workspace until it is saved or discarded."""

from livectx.drafts.connection import ConnectionDraft
from livectx.drafts.draft import Draft
from livectx.drafts.form import Form
from livectx.drafts.labels import label
from livectx.drafts.service import Drafts

__all__ = ["ConnectionDraft", "Draft", "Drafts", "Form", "label"]
