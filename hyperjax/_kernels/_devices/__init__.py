"""Running the kernels on several devices and processes."""
