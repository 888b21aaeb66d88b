"""The benchmark's inputs. Each function yields the text of a file with so many entries."""
