"""Methods that see colour alone: the second paper's Haar codes, and the histogram that they are made from."""

from cbir_core.methods.colour.haar import haar_method
from cbir_core.methods.colour.histogram import HISTOGRAM
from cbir_core.methods.colour.spaces import HSV, LUV

__all__ = ["HAAR63_HSV", "HAAR63_LUV", "HAAR_HSV", "HAAR_LUV", "HISTOGRAM"]

HAAR_HSV = haar_method("haar-hsv", HSV, 128, "The second paper: HSV colours in 127 bits. Tiny and fast, but coarse.")
HAAR_LUV = haar_method("haar-luv", LUV, 128, "The second paper's favourite: L*u*v* colours in 127 bits.")
HAAR63_HSV = haar_method("haar63-hsv", HSV, 64, "The older 63-bit HSV code that the second paper sets out to beat.")
HAAR63_LUV = haar_method("haar63-luv", LUV, 64, "The older 63-bit code, in L*u*v*. Here for comparison.")
