"""What the host code of HIP and CUDA does with memory."""
