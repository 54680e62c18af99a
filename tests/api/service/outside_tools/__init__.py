"""Checks by schemathesis and promtool, which `make contract-test` runs."""
