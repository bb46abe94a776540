"""Starting the dashboard's server in this process."""

import os

from livectx.definition.demo import Demo
from livectx.network import is_loopback, is_loopback_only
from livectx.paths import SHIPPED
from livectx.ui.demo.served import DEMO, LANGUAGE
from livectx.ui.session import CHAT_ONLY


def launch(host: str, port: int | None, *, chat_only: bool, demo: Demo | None) -> None:
    from streamlit.web.cli import main

    os.environ[CHAT_ONLY] = "1" if chat_only or demo else "0"
    os.environ[DEMO] = demo.id if demo else ""
    os.environ[LANGUAGE] = demo.language if demo else ""
    everywhere = is_loopback(host) and not is_loopback_only(host)
    arguments = ["run", str(SHIPPED / "app.py"), "--server.address", host]
    arguments += ["--browser.serverAddress", "localhost" if everywhere else host]
    if port:
        arguments += ["--server.port", str(port)]
    main(arguments, prog_name="livectx")
