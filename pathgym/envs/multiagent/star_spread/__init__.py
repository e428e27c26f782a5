"""StarSpread: a hub is paid for covering landmarks that only the leaves can cover."""
