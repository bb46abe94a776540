"""Failures by their kind, for a reader to whom an error's own words would mean nothing."""

from livectx.call import Result
from livectx.engine import EmptyAnswerError, EndlessCallsError
from livectx.errors import (
    ArgumentError,
    CapError,
    DeclinedError,
    ModelError,
    NoRecordingError,
    RefusedError,
    SignInError,
)
from livectx.language import ENGLISH, N_, Language
from livectx.models import WindowError
from livectx.store.chat_records import Failure

_SENTENCES: dict[Failure, str] = {
    "unreachable": N_("The source did not respond."),
    "denied": N_("The source did not allow access."),
    "limit": N_("The source's usage limit has been reached."),
    "not_found": N_("The source has nothing for this request."),
    "arguments": N_("The source could not take these search terms."),
    "broken": N_("The source had an error."),
    "no_recording": N_("Nothing was recorded from this source for this question."),
    "declined": N_("The request was declined, so it was not sent."),
    "refused": N_("The request was not allowed, so it was not sent."),
    "model": N_("The AI model could not be used. Please try again shortly."),
    "window": N_("There is too much for the AI model to read. Please start a new conversation."),
    "no_answer": N_("The AI model did not reach an answer. Please ask in other words."),
    "": N_("Something went wrong. Please try again."),
}
_BY_STATUS: dict[int, Failure] = {
    400: "arguments",
    401: "denied",
    403: "denied",
    404: "not_found",
    422: "arguments",
    429: "limit",
}


def sentence(failure: Failure, language: Language = ENGLISH) -> str:
    return language.gettext(_SENTENCES[failure])


def of_call(result: Result) -> Failure:
    match result.exception:
        case NoRecordingError():
            return "no_recording"
        case CapError():
            return "limit"
        case DeclinedError():
            return "declined"
        case RefusedError():
            return "refused"
        case ArgumentError():
            return "arguments"
        case SignInError():
            return "denied"
    if result.status is None:
        return "unreachable"
    return _BY_STATUS.get(result.status, "broken")


def of_turn(error: Exception | None) -> Failure:
    match error:
        case WindowError():
            return "window"
        case EmptyAnswerError() | EndlessCallsError():
            return "no_answer"
        case ModelError():
            return "model"
    return ""
