"""`Workspace.models`: choosing a model, holding its key, and trying it out."""

import concurrent.futures

from livectx import background
from livectx.errors import ModelError, UsageError
from livectx.models.model import Model, Progress, Trial
from livectx.models.providers import PROVIDERS
from livectx.store import Store
from livectx.store.settings import ModelChoice


class Models:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def current(self) -> ModelChoice:
        """The model in Settings."""
        return self._store.settings.get().model

    def get(self, choice: ModelChoice | None = None) -> Model:
        """By default the model in Settings. Raises UsageError if the choice is incomplete."""
        model = self.unchecked(choice or self.current)
        model.check()
        return model

    def unchecked(self, choice: ModelChoice) -> Model:
        """The model of a choice that is still being filled in."""
        for kind in PROVIDERS.values():
            if kind.serves(choice):
                return kind(self._store, choice)
        raise UsageError(
            f"There is no provider '{choice.provider}'. Choose one of {', '.join(PROVIDERS)}."
        )

    def parse(self, model: str | None, base_url: str | None = None) -> ModelChoice:
        """The choice that PROVIDER:NAME stands for, or NAME on the server at `base_url`.

        Settings fill in what they know of the same server and model.
        """
        current = self.current
        if not model:
            if base_url:
                raise UsageError("A server's URL also needs the name of a model on that server.")
            return current
        named = self.get(_typed_choice(model, (base_url or "").strip(), current))
        if named.choice.provider != current.provider or named.url != self.unchecked(current).url:
            return named.choice
        return _sibling(current, named.choice.name)

    def choose(self, choice: ModelChoice, key: str = "") -> None:
        """Make this the model in Settings, and hold its key if one is given."""
        self.keep_key(choice, key)
        self._store.settings.update(model=self.get(choice).choice)

    def keep_key(self, choice: ModelChoice, key: str) -> None:
        """Check that the choice is complete, and hold `key`, unless it is empty, for its server."""
        model = self.get(choice)
        if key.strip():
            self._store.secrets.set_model_key(model.server_id, key)

    def forget_key(self, choice: ModelChoice) -> None:
        self._store.secrets.set_model_key(self.unchecked(choice).server_id, None)

    def names(self, choice: ModelChoice, key: str = "") -> list[str]:
        """The models that the choice's server offers. `key` stands in for the stored one."""
        model = self.unchecked(choice)
        model.check_server()
        return background.run(_list_names(model, key))

    def test(self, choice: ModelChoice, key: str = "", progress: Progress | None = None) -> Trial:
        """Ask one short question that calls for a tool. `progress` is called on this thread."""
        latest: tuple[str, float | None] = ("Starting", None)

        def report(text: str, fraction: float | None) -> None:
            nonlocal latest
            latest = (text, fraction)

        future = background.submit(self.get(choice).try_out(report, key))
        while concurrent.futures.wait([future], timeout=0.2).not_done:
            if progress:
                progress(*latest)
        return future.result()


def _sibling(choice: ModelChoice, name: str) -> ModelChoice:
    """The model called `name` on the choice's server. Each has its own window and prices."""
    if name == choice.name:
        return choice
    return ModelChoice(choice.provider, name, choice.base_url, choice.inside_network)


def _typed_choice(model: str, base_url: str, current: ModelChoice) -> ModelChoice:
    prefix, colon, name = model.partition(":")
    provider = prefix.lower()
    if base_url and not (colon and provider in PROVIDERS):
        return ModelChoice("compatible", model, base_url)
    if provider not in PROVIDERS:
        raise UsageError(
            f"Write the model as PROVIDER:NAME, where PROVIDER is one of {', '.join(PROVIDERS)}; "
            "or give its server's URL too."
        )
    if not base_url and provider == current.provider:
        base_url = current.base_url
    return ModelChoice(provider, name, base_url)


async def _list_names(model: Model, key: str) -> list[str]:
    server = await model.open_server(lambda *_: None, key)
    async with server.http:
        with server.explained():
            try:
                return sorted(await model.list_names(server))
            except (KeyError, TypeError):
                raise ModelError(
                    f"{model.server_name} did not answer with a list of models. "
                    "Check the server's URL, or type the model's name."
                ) from None
