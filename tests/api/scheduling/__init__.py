"""Residency, admission and the order in which jobs run."""
