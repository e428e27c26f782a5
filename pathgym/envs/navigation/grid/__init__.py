"""What the grid worlds share: moves and paths, the local view, maps in text, and renders."""
