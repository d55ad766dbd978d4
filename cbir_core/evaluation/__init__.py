"""Judging rankings by their labels, and the figures that the papers published."""
