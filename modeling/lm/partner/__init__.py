"""Using the partner's words (Vertanen 2017, section 2.2). None of this needs PyTorch."""
