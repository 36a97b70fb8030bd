"""Copies and near-copies. Nothing here deletes anything."""
