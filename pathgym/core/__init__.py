"""The ledger, rules, hack stages and reward modes. Nothing here knows a particular world."""
