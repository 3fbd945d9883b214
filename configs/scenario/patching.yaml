# Patching §5.1: the first changed rows, in small chunks. Competitors start empty.
excerpt: {rows: 1000, chunk: 10}
window: null
phases: {adaptation: 50, finish: 20}
cost: 0.1
