"""The flags that a reduction's kernel returns. Those of its parts are combined with `|`."""

OK = 0
# An id or an index is out of range, or the bounds of the segments are out of order.
INVALID = 1
# Some entries are in no segment.
LEFT_OUT = 2
# The kernel skipped a segment that is long enough for several threads.
TOO_LONG = 4
# A sum may have overflowed, and is to be done again in a safer way.
NOT_FINITE = 8
# A variance has overflowed or lost too many digits, and is to be done again in two passes.
INEXACT = 16
