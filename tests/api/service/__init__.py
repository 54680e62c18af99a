"""The daemon as an HTTP service: its routes, guards, limits and lifetime."""
