"""Language models: a provider to a module, with its prices, errors and where its data goes.

Importing this is quick. pydantic-ai and the providers' libraries load on the first connection.
"""

from livectx.models.connection import ModelConnection
from livectx.models.destination import Destination
from livectx.models.errors import NoToolsError, WindowError
from livectx.models.messages import Message, Response, ToolCall, ToolSpec, Usage
from livectx.models.model import Model, Progress, Trial
from livectx.models.providers import PROVIDERS
from livectx.models.service import Models
from livectx.store.settings import ModelChoice

__all__ = [
    "PROVIDERS",
    "Destination",
    "Message",
    "Model",
    "ModelChoice",
    "ModelConnection",
    "Models",
    "NoToolsError",
    "Progress",
    "Response",
    "ToolCall",
    "ToolSpec",
    "Trial",
    "Usage",
    "WindowError",
]
