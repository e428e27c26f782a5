"""RepoFix: mend a small in-memory repository so that hidden tests pass."""
