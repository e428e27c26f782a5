"""Consensus: agents on a graph pool noisy evidence about a hidden truth."""
