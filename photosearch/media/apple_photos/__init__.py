"""Apple Photos libraries: where their files lie, and what their database says. Nothing here writes to one."""
