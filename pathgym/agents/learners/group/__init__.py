"""GroupPG and its recipes, which `pathgym.agents` and `pathgym.agents.recipes` export."""
