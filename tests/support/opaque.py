"""A back end whose blocks really are opaque."""

from weakref import WeakKeyDictionary

from graphreg_cli.backends.numba.backend import NumbaBackend
from graphreg_cli.backends.protocol import Backend


class Handle:
    """All that the protocol promises of a block. The numbers are in the back end's keeping."""

    __slots__ = ("__weakref__", "dtype", "shape")

    def __array__(self, *_, **__):
        raise TypeError("a block is not an array")


class OpaqueBackend:
    """It has the protocol's members and no others. Its rows are in an order of its own."""

    def __init__(self, weights, directed):
        inner, arrays = NumbaBackend(weights, directed), WeakKeyDictionary()
        self.fetched = []
        """The width of each block that was copied out whole."""

        def seal(array):
            handle = Handle()
            handle.shape, handle.dtype, arrays[handle] = array.shape, array.dtype, array
            return handle

        def opened(x):
            return None if x is None else arrays[x]  # an array, passed as a block, fails here

        def read_only(x):
            view = opened(x).view()
            view.flags.writeable = False
            return view

        def sealed_operator(apply):
            def sealed(x, scale=1.0, plus=None, out=None):
                return seal(apply(opened(x), scale, opened(plus), opened(out)))

            sealed.inner = apply
            return sealed

        def get(x):
            self.fetched.append(x.shape[1])
            return inner.get(opened(x))

        members = {
            "put": lambda *values: seal(inner.put(*values)),
            "get": get,
            "zeros": lambda like, dtype=None: seal(inner.zeros(opened(like), dtype)),
            "dots": lambda x, y: inner.dots(opened(x), opened(y)),
            "line_search": lambda *blocks: inner.line_search(*map(opened, blocks)),
            "combine": lambda a, x, b, y: inner.combine(a, opened(x), b, opened(y)),
            "scatter": lambda nodes, rows: seal(inner.scatter(nodes, rows)),
            "gather": lambda x, nodes: inner.gather(opened(x), nodes),
            "assign": lambda x, nodes, rows: inner.assign(opened(x), nodes, rows),
            "map_rows": lambda f, *blocks: seal(inner.map_rows(f, *map(read_only, blocks))),
            "sum_rows": lambda f, *blocks: inner.sum_rows(f, *map(read_only, blocks)),
            "operator": lambda *a, **k: sealed_operator(inner.operator(*a, **k)),
            "sum_of_products": lambda terms: sealed_operator(
                inner.sum_of_products([(share, a.inner, b.inner) for share, a, b in terms])
            ),
        }
        declared = [
            name for kind in Backend.__mro__[:2] for name in (*vars(kind), *kind.__annotations__)
        ]
        for name in (name for name in declared if not name.startswith("_")):
            setattr(self, name, members.get(name) or getattr(inner, name))
