"""Where the arithmetic runs, and in what precision."""

import torch


def best_device() -> torch.device:
    # cuDNN's default arithmetic is too coarse for a word at a time to agree with a document at once.
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu.get_capabilities().get("avx512_bf16", False)


def training_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the chip has it, since it is three times as quick there and far slower elsewhere.

    Prediction stays in float32: in bfloat16, a word at a time and a document at once rank words differently.
    """
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
