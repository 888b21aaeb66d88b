"""The text that solvers and model checkers print."""
