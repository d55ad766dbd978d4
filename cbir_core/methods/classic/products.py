"""Matrix products on the calling thread, as quick as BLAS at these sizes.

NumPy's and OpenCV's would start BLAS threads under each of the indexer's own, and a limit on those holds for the
whole process, which is not a library's to change.
"""

import numpy as np

from cbir_core.jit import inlined, kernel


@kernel
def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b in float32, for a wide `b`. Working on 4 × 4 entries of `a` at once keeps them in registers."""
    if len(a) % 4 or a.shape[1] != len(b):
        raise ValueError("a needs a multiple of 4 rows, and a column for each row of b")
    result = np.zeros((len(a), b.shape[1]), np.float32)
    whole = len(b) - len(b) % 4
    for i in range(0, len(a), 4):
        out = result[i : i + 4]
        for k in range(0, whole, 4):
            w = _four(a[i], k), _four(a[i + 1], k), _four(a[i + 2], k), _four(a[i + 3], k)
            b0, b1, b2, b3 = b[k], b[k + 1], b[k + 2], b[k + 3]
            for n in range(b.shape[1]):
                x0, x1, x2, x3 = b0[n], b1[n], b2[n], b3[n]
                for j in range(4):
                    out[j, n] += w[j][0] * x0 + w[j][1] * x1 + w[j][2] * x2 + w[j][3] * x3
        for k in range(whole, len(b)):
            for j in range(4):
                for n in range(b.shape[1]):
                    out[j, n] += a[i + j, k] * b[k, n]
    return result


@kernel
def row_products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b.T in float32, for long rows. Eight sums at once share each value that is read."""
    if len(a) % 2 or len(b) % 4 or a.shape[1] != b.shape[1]:
        raise ValueError("a needs a multiple of 2 rows, and b of 4, all of one length")
    result = np.empty((len(a), len(b)), np.float32)
    for i in range(0, len(a), 2):
        for j in range(0, len(b), 4):
            a0, a1, b0, b1, b2, b3 = a[i], a[i + 1], b[j], b[j + 1], b[j + 2], b[j + 3]
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = np.float32(0)
            for n in range(a.shape[1]):
                s0, s1, s2, s3 = s0 + a0[n] * b0[n], s1 + a0[n] * b1[n], s2 + a0[n] * b2[n], s3 + a0[n] * b3[n]
                t0, t1, t2, t3 = t0 + a1[n] * b0[n], t1 + a1[n] * b1[n], t2 + a1[n] * b2[n], t3 + a1[n] * b3[n]
            for step, sums in enumerate(((s0, t0), (s1, t1), (s2, t2), (s3, t3))):
                result[i, j + step], result[i + 1, j + step] = sums
    return result


@kernel
def weighted_rows(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """weights @ rows in float32, for int8 rows."""
    total = np.zeros(rows.shape[1], np.float32)
    for i in range(len(rows)):
        weight, row = weights[i], rows[i]
        for j in range(len(total)):
            total[j] += weight * np.float32(row[j])
    return total


@inlined
def _four(row: np.ndarray, start: int) -> tuple[float, float, float, float]:
    return row[start], row[start + 1], row[start + 2], row[start + 3]
