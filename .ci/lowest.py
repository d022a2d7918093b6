"""Prints pip constraints that pin each dependency to the lowest version that we declare."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["sklearn"]):
    print(re.sub(r">=([0-9.]+).*", r"==\1", requirement))
