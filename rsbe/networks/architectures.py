"""From an architecture's name to its network."""

from torch import nn

from rsbe.config import NetworkConfig
from rsbe.networks.plus import RsbePlus
from rsbe.networks.rsbe import Rsbe
from rsbe.networks.stack import Stack


def build(network: NetworkConfig) -> nn.Module:
    """A module from `Reviews` to the log-odds that each is fake. Its embedding layer is named `words`."""
    return (RsbePlus if network.is_plus else Stack if network.is_stack else Rsbe)(network)
