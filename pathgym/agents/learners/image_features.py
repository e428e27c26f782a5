"""A network for pixel observations that is small enough to train on one core."""

from typing import cast

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch.nn import functional

_CELLS = 8  # each way, as in the pictures of the navigation worlds
_CHANNELS, _FEATURES = 16, 128


class CellFeatures(BaseFeaturesExtractor):
    """One convolution whose patches do not overlap, and one dense layer. Give its policy `normalize_images=False`."""

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, _FEATURES)
        channels, size, _ = observation_space.shape
        cell = size // _CELLS
        self.cells = torch.nn.Conv2d(channels, _CHANNELS, cell, cell)
        self.dense = torch.nn.Linear(_CHANNELS * (size // cell) ** 2, _FEATURES)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        # This reads the bytes as -0.5 to 0.5. Scaling the pictures themselves would take longer than all the rest.
        weight = self.cells.weight
        bias = cast(torch.Tensor, self.cells.bias) - weight.sum((1, 2, 3)) / 2
        cells = functional.conv2d(observations, weight / 255, bias, self.cells.stride)
        return functional.relu(self.dense(cells.relu().flatten(1)))
