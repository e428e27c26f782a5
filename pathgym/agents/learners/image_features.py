"""A network for pixel observations that is small enough to train on one core."""

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

_CELLS = 8  # each way, as in the pictures of the navigation worlds
_CHANNELS, _FEATURES = 16, 128


class CellFeatures(BaseFeaturesExtractor):
    """One convolution whose patches do not overlap, and one dense layer. A tenth of the work of SB3's NatureCNN."""

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, _FEATURES)
        channels, size, _ = observation_space.shape
        cell = size // _CELLS
        self.layers = torch.nn.Sequential(
            torch.nn.Conv2d(channels, _CHANNELS, cell, cell),
            torch.nn.ReLU(),
            torch.nn.Flatten(),
            torch.nn.Linear(_CHANNELS * (size // cell) ** 2, _FEATURES),
            torch.nn.ReLU(),
        )

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.layers(observations - 0.5)
        return features
