"""A Griffe extension for the API reference; `mkdocs.yml` loads it."""

import re

import griffe

_BARE_DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


class FenceDoctests(griffe.Extension):
    """Marks a doctest outside an `Examples:` section as code, or Markdown reads it as a quote."""

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring and "```" not in obj.docstring.value:
            obj.docstring.value = _BARE_DOCTEST.sub("```pycon\n\\g<0>\n```", obj.docstring.value)
