"""Compiles one kernel source for CUDA, Vulkan and OpenCL."""
