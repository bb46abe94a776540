"""Demos: the builder's panel on the Chat page, and the page that an audience gets."""
