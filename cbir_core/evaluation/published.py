"""The papers' own tables, as printed."""

WANG_CLASSES = ("Africa", "Beaches", "Building", "Bus", "Dinosaur", "Elephant", "Flower", "Horses", "Mountain", "Food")
# `Truth.fingerprint` of the 1,000 pictures that the recorded results were measured on.
WANG_FINGERPRINT = "d547a66f207cab93db94248e00d6b757987afe4e78b859c02e151aac70b0790d"

# Hiremath and Pujari, Table 1: precision at 100 for each of `WANG_CLASSES`.
PROPOSED = "Proposed method"
PRECISION_TABLE = {
    "SIMPLIcity": (0.48, 0.32, 0.35, 0.36, 0.95, 0.38, 0.42, 0.72, 0.35, 0.38),
    "Histogram based": (0.30, 0.30, 0.25, 0.26, 0.90, 0.36, 0.40, 0.38, 0.25, 0.20),
    "FIRM": (0.47, 0.35, 0.35, 0.60, 0.95, 0.25, 0.65, 0.65, 0.30, 0.48),
    "Edge based": (0.45, 0.35, 0.35, 0.60, 0.95, 0.60, 0.65, 0.70, 0.40, 0.40),
    PROPOSED: (0.54, 0.38, 0.40, 0.64, 0.96, 0.62, 0.68, 0.75, 0.45, 0.53),
}

# Nallaperumal, Sheerin Banu and Callins Christiyana, on 100 pictures that were never published.
ANMRR_TABLE: list[dict[str, object]] = [
    {"Code": "Existing method (63 bits)", "HSV": 0.13, "L*u*v*": 0.02},
    {"Code": "Proposed method (127 bits)", "HSV": 0.047, "L*u*v*": 0.02},
]
QUERY_TABLE: list[dict[str, object]] = [
    {"Query": 1, "Space": "HSV", "AVR": 3.67, "MRR": 0.17, "NMRR": 0.018},
    {"Query": 2, "Space": "HSV", "AVR": 3.84, "MRR": 0.34, "NMRR": 0.036},
    {"Query": 3, "Space": "HSV", "AVR": 4.6, "MRR": 1.6, "NMRR": 0.16},
    {"Query": 1, "Space": "L*u*v*", "AVR": 2.5, "MRR": -1.0, "NMRR": -0.11},
    {"Query": 2, "Space": "L*u*v*", "AVR": 4.17, "MRR": 0.67, "NMRR": 0.071},
    {"Query": 3, "Space": "L*u*v*", "AVR": 3.4, "MRR": 0.4, "NMRR": 0.04},
]


def mean_precision(system: str) -> float:
    return sum(PRECISION_TABLE[system]) / len(WANG_CLASSES)
