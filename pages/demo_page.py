"""A demo, for its audience. `livectx --demo NAME` serves this page alone."""

from livectx.ui.demo import audience

audience.page()
