"""The benchmark's rows. Each module's `cases(bench)` yields those of one or two sections."""
