"""Seeded jobs whose answers, on every back end, must be SuiteSparse:GraphBLAS's."""
