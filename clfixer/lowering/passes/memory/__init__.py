"""Memory as arrays of words, and pointers as offsets into them.

This removes byte addressing, puns, `void *`, padding and every pointer that Vulkan cannot express.
"""
