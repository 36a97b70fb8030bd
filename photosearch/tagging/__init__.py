"""Zero-shot tags, taught tags and their export."""
