"""FragileLift: grasp, lift and hold a box within a force budget."""
