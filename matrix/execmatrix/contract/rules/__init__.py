"""The contract's rules, one module for each group. `catalog` gathers them."""
