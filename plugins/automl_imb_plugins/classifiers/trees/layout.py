"""What the flat arrays of trees and the compiled code that reads them must agree on."""

# The bit of a node's codes that sends a missing value left. The lower bits are for a category's codes.
MISSING = 32
# A set of rows is 16 layers of bits. With ``words`` words, a row is in word ``row % words`` of layer ``row // words``.
LAYERS = 16
