"""What a context adds to a message, besides its data. Whatever shows or prices that asks here."""

import re
from datetime import date

from livectx.definition import Context
from livectx.definition.tool import Tool, tool
from livectx.shrink import jsontext
from livectx.shrink.fit.language import HANGUL, HIRAGANA
from livectx.shrink.tokens import count_tokens

_LANGUAGES = {"Korean": HANGUL, "Japanese": HIRAGANA}


def push_lead(context: Context) -> str:
    """The text before Push data: the Prompt, then the name and the Notes."""
    return f"{context.prompt.strip()}\n{context.name}: {context.notes.strip()}".strip() + "\n"


def tool_text(offered: Tool) -> str:
    """A tool's name, description and schema, as the JSON that is sent with every request."""
    return jsontext.dumps(offered.as_openai()["function"])


def instructions(today: date, *, has_tools: bool, system: str = "") -> str:
    """The system message. It is the same all day, so that providers can cache it."""
    text = f"Current date: {today:%A}, {today.isoformat()}."
    if has_tools:
        text += " You have access to live information through the tools. Never guess: look it up."
    return f"{system.strip()}\n\n{text}".lstrip()


def language_instruction(question: str) -> str:
    """Over English data, a small model answers in English unless another language is named."""
    for language, script in _LANGUAGES.items():
        if re.search(f"[{script}]", question):
            return f" Answer in the language of the question, such as {language}."
    return ""


class Overhead:
    """The text that a context adds to every message as Push and as Pull, and its tokens."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def push_text(self) -> str:
        return push_lead(self._context)

    @property
    def push_tokens(self) -> int:
        return count_tokens(self.push_text)

    @property
    def pull_text(self) -> str:
        return tool_text(tool(self._context))

    @property
    def pull_tokens(self) -> int:
        return count_tokens(self.pull_text)
