"""The People screen, the review of a person's faces, and naming the people in a photo."""
