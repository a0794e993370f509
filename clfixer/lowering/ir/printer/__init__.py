"""Writing lowered code as OpenCL C."""
