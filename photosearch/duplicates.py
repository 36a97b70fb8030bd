"""Groups of copies and near-copies."""
