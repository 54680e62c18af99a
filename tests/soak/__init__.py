"""Many clients against one daemon, for a long time. docs/operations.md says what it checks."""
