"""Rules for OpenCL C that some drivers accept and others refuse or compute differently."""
