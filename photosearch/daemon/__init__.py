"""Watches the library's folders and answers searches warm."""
