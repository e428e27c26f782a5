"""The makers of the manual's generated blocks."""
