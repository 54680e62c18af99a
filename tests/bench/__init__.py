"""The benchmark: drives the daemon over HTTP, and times its peers on the same matrices."""
