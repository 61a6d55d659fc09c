"""The `ner` command: one small file for each subcommand, with heavy imports inside `run`."""
