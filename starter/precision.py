"""Where the slow steps run, and in which precision."""

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_HAS_BFLOAT16 = DEVICE == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
FASTEST_FLOAT = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32

# cuDNN's attention plans afresh for every shape of batch.
torch.backends.cuda.enable_cudnn_sdp(False)


def mixed_precision() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=_HAS_BFLOAT16)
