"""One table for each hooked runner, in a module that has the runner's name."""
