"""Learn the mean on which `deep` centres its vectors, from corel5k and flowers: `python -m training.deep`."""

import numpy as np

from cbir_core.images import read_picture
from cbir_core.methods.deep import LEARNED_FILE
from cbir_core.methods.deep.tokens import pooled, tokens_of
from training.classic import training_paths

EVERY = 5  # a mean needs few pictures, and these fall evenly on the classes


def main() -> None:
    paths = training_paths()[::EVERY]
    vectors = [pooled(tokens_of(read_picture(path).pixels)) for path in paths]
    np.savez(LEARNED_FILE, allow_pickle=False, mean=np.mean(vectors, axis=0))
    print(f"Wrote {LEARNED_FILE} from {len(paths)} pictures. Raise the version of DEEP if it changed.")


if __name__ == "__main__":
    main()
