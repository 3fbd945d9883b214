label: RFC
cost: 3
model: ${forest.cgem}
