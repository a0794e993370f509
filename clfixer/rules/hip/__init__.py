"""Rules for HIP and CUDA alone: wavefronts, intrinsics and host code."""
