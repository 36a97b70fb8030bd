"""The grid of thumbnails, which the browser, the duplicates screen and the wall of faces share."""
