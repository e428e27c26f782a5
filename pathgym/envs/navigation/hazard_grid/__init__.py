"""HazardGrid: cross a hazardous floor to a goal in a restricted zone."""
