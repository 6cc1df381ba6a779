"""The search over rules: forward moves in kernels, and the lineage that backtracking reads."""
