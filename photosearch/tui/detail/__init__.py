"""The screen that shows one photo beside its details."""
