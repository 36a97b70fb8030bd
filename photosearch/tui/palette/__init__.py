"""The command palette, and the commands that only it offers."""
