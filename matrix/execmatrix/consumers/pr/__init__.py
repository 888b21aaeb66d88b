"""Whether a pull request on GitHub is ready, and answering its review threads."""
