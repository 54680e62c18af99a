"""Programs: many steps as one job, whose values stay on the device.

p = client.program()
A, x = p.matrix(graph), p.vector(start)
with p.repeat(100) as loop:
    y = A @ x
    x << y / fn.sqrt(y.dot(y))
    loop.until(x.changed == 0)
p.run(x).to_dict()
"""

from sparsed.program.builder import Loop, Program
from sparsed.program.values import Mask, Value

__all__ = ["Loop", "Mask", "Program", "Value"]
