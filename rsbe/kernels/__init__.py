"""Fast paths for the networks' layers. Each must equal its reference in rsbe.networks."""
