"""The same as `ner train`; see `python train.py --help`."""

import sys

from ner_lightning.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
