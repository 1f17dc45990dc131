"""The child process that runs ops for Java and C++. See docs/protocol.md.

Published clients look for this package in each copy of the runtime, read its `REVISION` and run it
as a module, so all three stay. Importing it must import nothing else.
"""

# Raised with each addition to the protocol. Of several workers, clients start the highest.
REVISION = 2
