"""The numba layer: a SIMD value type, blocks of named state, and a cache that cannot go stale."""
