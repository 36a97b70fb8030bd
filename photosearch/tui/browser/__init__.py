"""The main screen: the search box, the sidebar and the results."""
