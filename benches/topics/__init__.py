"""One module a topic, found by its file: a one-line docstring as the title, and `run(bench: Bench) -> None`."""
