"""Hooks for runners that load no listener: the shim starts the runner through `relay`.

They run in our own Python, outside the package and with the standard library alone.
"""
