"""Data: the tool worlds' vocabulary, the MuJoCo scenes, and the report's page."""
