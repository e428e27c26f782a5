"""Warehouse: robots share aisles and chargers with their neighbours."""
