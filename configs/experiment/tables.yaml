# The ten tables of the papers.
parts: [cgem, patching]
