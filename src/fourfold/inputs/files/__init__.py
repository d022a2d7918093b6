"""The one reader of files. `docs/input-files.md` says what it takes, and what it refuses."""
