"""Rules for what clspv, or a Vulkan device under it, cannot do."""
