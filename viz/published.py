"""STAGGER's published results on mushroom and voting. Run `python viz/published.py DATA_FOLDER`."""

import argparse

import numpy as np
from experiments import mushroom, voting

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", help="holds mushroom.csv and voting.csv")
folder = parser.parse_args().folder
for experiment in mushroom, voting:
    scores = [experiment(folder, seed) for seed in range(10)]
    print(f"{experiment.__name__}: mean {np.mean(scores):.1%}, from {min(scores):.1%} to {max(scores):.1%}")
