"""What a context is: its fields, templates, variables, tool schema and file format."""

from livectx.definition.connection import Connection, connection_from
from livectx.definition.files import dumps, loads, to_table
from livectx.definition.graphql import graphql_advice
from livectx.definition.model import Auth, Check, Context, Follow, Pages, Variable
from livectx.definition.tool_names import tool_name
from livectx.definition.validation import from_table
from livectx.definition.variables import Input, inputs, secret_names

__all__ = [
    "Auth",
    "Check",
    "Connection",
    "Context",
    "Follow",
    "Input",
    "Pages",
    "Variable",
    "connection_from",
    "dumps",
    "from_table",
    "graphql_advice",
    "inputs",
    "loads",
    "secret_names",
    "to_table",
    "tool_name",
]
