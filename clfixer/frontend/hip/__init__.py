"""HIP and CUDA: C++ parsed by clang, and shown to analyses in the shape that they know from OpenCL C."""
