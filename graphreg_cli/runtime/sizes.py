"""Every switch on size: the thresholds at which the code takes another path, or does less work.

A few more nodes or seeds must never change an answer much. So each switch is either harmless, with
the same answer on both sides, or gradual. The tests cross every one of them.
"""

# The default method.


# Reading, solving and drawing.
