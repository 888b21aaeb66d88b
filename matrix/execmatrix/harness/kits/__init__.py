"""Kits, which show how to write a test in one framework, and the projects made from them."""
