"""What every model that fits by gradient descent shares: the loop, the device and the heads."""
