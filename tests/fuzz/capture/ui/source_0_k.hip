// Synthetic
b
c
