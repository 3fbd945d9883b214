strategy: margin
