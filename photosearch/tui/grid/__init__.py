"""The grid of thumbnails, which the browser and the duplicates screen share."""
