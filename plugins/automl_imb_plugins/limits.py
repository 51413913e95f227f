"""The most rows that components take, where both a component and its spec need the number."""

# Past this, the RBF machine's kernel is not held whole.
KERNEL_ROWS = 4500
MUTUAL_INFO_ROWS = 3000
