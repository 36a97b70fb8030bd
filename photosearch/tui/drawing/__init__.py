"""Drawing with raw escape codes, which is much faster for photos than Textual's styled text."""
