protocol: chunks
repetitions: ${profile.side_repetitions}
scenario: [stream]
dataset: [electricity]
method: [adaptive, patching, retrain, awe, aue, ozaboost, baseline]
