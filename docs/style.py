"""What the manual's pictures share."""

from pathlib import Path

import matplotlib.pyplot as plt

FOLDER = Path(__file__).parent / "images"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")  # Okabe and Ito's


def use_small_type():
    plt.rcParams.update({"axes.titlesize": 10, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False})
