# These learners take minutes on each long stream of many features, so only a few streams are run.
protocol: chunks
repetitions: 1
scenario: [patching]
dataset: [mnist_switch, newsgroups_rec_sci]
method: [adaptive, arf, srp]
