"""Files and frames as typed Arrow columns, and back. What the cells mean is for `log` to say."""
