"""What a backend provides, the records that its kernels take, and the loader of the compiled ones."""
